kinevox_library(torch_glue
  SOURCES conveyor.cpp decoding.cpp engine.cpp fp8.cpp gguf.cpp matrix.cpp memory.cpp mps_device.cpp mps_ops.cpp ops.cpp
          replay.cpp tensor.cpp transformer.cpp upload.cpp volume.cpp half.cpp
  PUBLIC kinevox_tensor
  PRIVATE kinevox_cpu_kernels torch::cpu ${CMAKE_DL_LIBS})
target_compile_options(kinevox_torch_glue PRIVATE -O1)  # Glue: the time goes to the kernels, and ATen compiles slowly.

# Linked whole, since the libraries that call it do not name it and may come after it.
add_library(kinevox_engine_torch INTERFACE)
target_link_libraries(kinevox_engine_torch INTERFACE "$<LINK_LIBRARY:WHOLE_ARCHIVE,kinevox_torch_glue>")

if(KINEVOX_NVCC)
  cuda_objects(kernels ../kernels/cuda/product.cu ../kernels/cuda/snake.cu
               ../kernels/cuda/attention.cu ../kernels/cuda/linear.cu ../kernels/cuda/quantized.cu
               ../kernels/cuda/rows.cu ../kernels/cuda/sample.cu ../kernels/cuda/transformer.cu
               ../kernels/cuda/volume.cu ../kernels/cuda/gguf.cu)
  add_library(kinevox-cuda MODULE cuda_module.cpp cuda_streaming.cpp cuda_upload.cpp ${kernels})
  target_include_directories(kinevox-cuda PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(kinevox-cuda PRIVATE torch::cuda cuda::runtime)
  add_dependencies(kinevox_torch_glue kinevox-cuda)
endif()
