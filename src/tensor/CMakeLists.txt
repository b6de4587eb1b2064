# The interface alone. A program also links one engine, which implements it.
add_library(kinevox_tensor INTERFACE)
target_link_libraries(kinevox_tensor INTERFACE kinevox_request)

add_subdirectory(kernels/cpu)
add_subdirectory(torch)
if(NOT KINEVOX_CORE_ONLY)
  add_subdirectory(mlx)
endif()
