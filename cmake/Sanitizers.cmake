# A build of `kinevox` and the tests of jobs and server under sanitizers. It has no engine: it runs the workers of the
# release build.

# Without optimisation, and with only the line tables that a report needs, since compiling is most of its cost.
add_compile_options(-fsanitize=${KINEVOX_SANITIZERS} -fno-sanitize-recover=all -O0 -g1)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=${KINEVOX_SANITIZERS})
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_link_options(-static-libasan -static-libubsan)  # As shared libraries, UBSan's ignores log_path.
endif()

# Every target shares one precompiled header, so all must have the same flags, and the macros that these libraries set.
# JSON's header is left out of it: it would add a second to each file that does not use it.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
find_package(Poco REQUIRED CONFIG COMPONENTS Foundation)
link_libraries(fmt::fmt Poco::Foundation)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(common_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
target_precompile_headers(common_headers PRIVATE
  <algorithm> <chrono> <condition_variable> <deque> <filesystem> <functional> <map> <memory> <optional> <set> <thread>
  <variant> <vector> <fmt/core.h>)

foreach(worker kinevox-worker-torch kinevox-worker-mlx)
  add_custom_target(${worker}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
    COMMAND ${CMAKE_COMMAND} -E create_symlink ${PROJECT_SOURCE_DIR}/build/bin/${worker}
            ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${worker})
endforeach()

# Once all targets exist: each gets the header, and a library is built only if a program needs it.
function(economise folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    get_target_property(sources ${target} SOURCES)
    if(sources AND type MATCHES "STATIC_LIBRARY|OBJECT_LIBRARY|EXECUTABLE" AND NOT target STREQUAL common_headers)
      target_precompile_headers(${target} REUSE_FROM common_headers)
    endif()
    if(type STREQUAL "STATIC_LIBRARY")
      set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(folder IN LISTS folders)
    economise(${folder})
  endforeach()
endfunction()
cmake_language(DEFER CALL economise ${PROJECT_SOURCE_DIR})
