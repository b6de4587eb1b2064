# libtorch, from the unpacked wheel. Its own CMake package demands a CUDA toolkit, so the targets are declared here.

set(KINEVOX_WHEELS "" CACHE PATH "A folder that holds the unpacked torch wheel, such as a Python site-packages")
set(torch_root ${KINEVOX_WHEELS}/torch)
if(NOT EXISTS ${torch_root}/include/ATen)
  message(FATAL_ERROR "No libtorch in '${KINEVOX_WHEELS}'. Run ./dev build, or set KINEVOX_WHEELS.")
endif()

file(READ ${torch_root}/include/torch/headeronly/version.h header)
string(REGEX MATCH "\"([0-9]+\\.[0-9]+\\.[0-9]+)\"" _ "${header}")
set(TORCH_VERSION ${CMAKE_MATCH_1})

# torch_target(NAME LIBRARIES...) declares torch::NAME.
function(torch_target name)
  add_library(torch::${name} INTERFACE IMPORTED)
  list(TRANSFORM ARGN REPLACE ".+" "${torch_root}/lib/lib\\0${CMAKE_SHARED_LIBRARY_SUFFIX}" OUTPUT_VARIABLE files)
  target_link_libraries(torch::${name} INTERFACE ${files})
  # Searched last, because the wheel carries its own copy of fmt.
  target_compile_options(torch::${name} INTERFACE -idirafter${torch_root}/include)
endfunction()

torch_target(cpu torch_cpu c10)
if(LINUX)
  torch_target(cuda torch_cuda c10_cuda torch_cpu c10)
endif()
