# The CPU kernels' tests as a project of their own, which needs nothing but a compiler for 64-bit Arm.
cmake_minimum_required(VERSION 3.25)
project(kinevox_arm LANGUAGES C CXX)

set(BUILD_GMOCK OFF CACHE BOOL "")
add_subdirectory(/usr/src/googletest googletest EXCLUDE_FROM_ALL)

cmake_path(SET PROJECT_SOURCE_DIR NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
include(${PROJECT_SOURCE_DIR}/cmake/Targets.cmake)
add_subdirectory(${PROJECT_SOURCE_DIR}/src/tensor/kernels/cpu kernels)

add_executable(cpu-kernels-tests ../tensor/cpu_kernels_test.cpp)
target_link_libraries(cpu-kernels-tests PRIVATE kinevox_cpu_kernels gtest_main)
