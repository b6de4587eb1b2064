# Compiler settings, and the two kinds of target that the project has.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")  # Assertions stay on: they guard against silent garbage and cost nothing measurable.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Designated initialisers leave out the fields whose defaults serve.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

include(${CMAKE_CURRENT_LIST_DIR}/Unity.cmake)

find_program(CCACHE ccache)
if(CCACHE)
  # Paths relative to the checkout, so that clones share the cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

# kinevox_library(NAME SOURCES ... [PUBLIC libraries...] [PRIVATE libraries...]) makes the target kinevox_NAME.
function(kinevox_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(kinevox_${name} STATIC ${arg_SOURCES})
  target_include_directories(kinevox_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(kinevox_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

function(test_program name)
  add_executable(${name}-tests)
  target_link_libraries(${name}-tests PRIVATE ${ARGN})
  set_target_properties(${name}-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  # One CTest entry for the program, since loading an engine takes longer than most tests.
  add_test(NAME ${name} COMMAND ${name}-tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

# kinevox_test(NAME [TORCH_ONLY] SOURCES ... LIBRARIES ...) makes the GoogleTest program NAME-tests and registers it with CTest.
# With kinevox_test_parity among the libraries, the same objects are linked with each engine: NAME-tests with torch, and
# NAME-mlx-tests with MLX.
function(kinevox_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "TORCH_ONLY" "" "SOURCES;LIBRARIES")
  add_library(${name}-cases OBJECT ${arg_SOURCES})
  target_link_libraries(${name}-cases PUBLIC ${arg_LIBRARIES} kinevox_test_support GTest::gmock_main)
  target_compile_options(${name}-cases PRIVATE -O0)  # GoogleTest's macros take three times as long to optimise.
  if(NOT kinevox_test_parity IN_LIST arg_LIBRARIES)
    test_program(${name} ${name}-cases)
    return()
  endif()
  test_program(${name} ${name}-cases kinevox_engine_torch)
  if(TARGET kinevox_engine_mlx AND NOT arg_TORCH_ONLY)
    test_program(${name}-mlx ${name}-cases kinevox_engine_mlx)
    set_tests_properties(${name}-mlx PROPERTIES COST 1)  # These start first, since MLX is slow on a CPU.
  endif()
endfunction()
