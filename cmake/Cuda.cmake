# nvcc, from NVIDIA's wheel or the system. It is called directly: CMake 3.25 knows no C++20 for CUDA.

find_program(KINEVOX_NVCC nvcc HINTS ${KINEVOX_WHEELS}/nvidia/cu13/bin PATHS /usr/local/cuda/bin NO_CACHE)
if(KINEVOX_NVCC)
  execute_process(COMMAND ${KINEVOX_NVCC} --version OUTPUT_VARIABLE nvcc_version)
  if(NOT nvcc_version MATCHES "release 13\\.")
    message(STATUS "${KINEVOX_NVCC} is not for CUDA 13, which libtorch uses")
    unset(KINEVOX_NVCC)
  endif()
endif()
if(NOT KINEVOX_NVCC)
  message(STATUS "Building without NVIDIA support")
  return()
endif()

file(REAL_PATH ${KINEVOX_NVCC} cuda_root)
cmake_path(GET cuda_root PARENT_PATH cuda_root)
cmake_path(GET cuda_root PARENT_PATH cuda_root)
find_library(cuda_runtime libcudart.so.13 HINTS ${KINEVOX_WHEELS}/nvidia/cu13/lib ${cuda_root}/lib64 REQUIRED NO_CACHE)
add_library(cuda::runtime INTERFACE IMPORTED)
target_include_directories(cuda::runtime INTERFACE ${cuda_root}/include)
target_link_libraries(cuda::runtime INTERFACE ${cuda_runtime})

# cuda_objects(OUT SOURCES...) compiles for Turing to Hopper. Later chips compile the embedded PTX when they first run it.
function(cuda_objects out)
  set(objects)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source STEM stem)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${stem}.cu.o)
    add_custom_command(
      OUTPUT ${object}
      COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER}
              ${KINEVOX_NVCC} -std=c++20 -O3 -Xcompiler=-fPIC,-Wall --Werror=all-warnings -I${PROJECT_SOURCE_DIR}/src
              -gencode=arch=compute_75,code=sm_75 -gencode=arch=compute_80,code=sm_80
              -gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_90,code=compute_90
              -MD -MF ${object}.d -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object}
      DEPENDS ${source}
      DEPFILE ${object}.d
      COMMENT "Building CUDA object ${source}")
    list(APPEND objects ${object})
  endforeach()
  set(${out} ${objects} PARENT_SCOPE)
endfunction()
