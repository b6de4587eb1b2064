find_package(MLX REQUIRED CONFIG)
set(MLX_VERSION ${MLX_VERSION} CACHE INTERNAL "For kinevox --version")
# The macOS wheel names frameworks by their paths in its builder's Xcode. Only the library itself calls them.
set_property(TARGET mlx PROPERTY INTERFACE_LINK_LIBRARIES "")

kinevox_library(mlx_glue
  SOURCES bridge.cpp conveyor.cpp decoding.cpp engine.cpp fp8.cpp matrix.cpp memory.cpp ops.cpp queue.cpp replay.cpp
          gguf.cpp tensor.cpp transformer.cpp upload.cpp volume.cpp half.cpp
  PUBLIC kinevox_tensor
  PRIVATE kinevox_cpu_kernels mlx)
target_compile_options(kinevox_mlx_glue PRIVATE -O1)  # Glue: the time goes to MLX.

# Linked whole, since the libraries that call it do not name it and may come after it.
add_library(kinevox_engine_mlx INTERFACE)
target_link_libraries(kinevox_engine_mlx INTERFACE "$<LINK_LIBRARY:WHOLE_ARCHIVE,kinevox_mlx_glue>")

# MLX's Linux wheel brings the unoptimised reference BLAS. One that the program names itself is searched first.
if(NOT APPLE)
  pkg_check_modules(OPENBLAS REQUIRED openblas)
  target_link_options(kinevox_engine_mlx INTERFACE
    "SHELL:-Wl,--push-state,--no-as-needed ${OPENBLAS_LINK_LIBRARIES} -Wl,--pop-state")
endif()
