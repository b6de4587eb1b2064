# A build of `kinevox` and the tests of jobs and server under sanitizers. It has no engine: it runs the workers of the
# release build.

# Without optimisation, and with only the line tables that a report needs, since compiling is most of its cost.
add_compile_options(-fsanitize=${KINEVOX_SANITIZERS} -fno-sanitize-recover=all -O0 -g1)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=${KINEVOX_SANITIZERS})
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_link_options(-static-libasan -static-libubsan)  # As shared libraries, UBSan's ignores log_path.
endif()

foreach(worker kinevox-worker-torch kinevox-worker-mlx)
  add_custom_target(${worker}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
    COMMAND ${CMAKE_COMMAND} -E create_symlink ${PROJECT_SOURCE_DIR}/build/bin/${worker}
            ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${worker})
endforeach()
