cmake_minimum_required(VERSION 3.25)
project(kinevox VERSION 0.1.0 LANGUAGES CXX)

option(KINEVOX_CORE_ONLY "Build only the layers from base to models, with their tests and benchmarks" OFF)

include(cmake/Targets.cmake)
include(cmake/Torch.cmake)
include(cmake/Cuda.cmake)

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)

# In order: a folder may use only those before it.
set(layers base request tensor weights nn models)
if(NOT KINEVOX_CORE_ONLY)
  list(APPEND layers text media pipelines worker hub jobs server cli)
endif()
foreach(layer IN LISTS layers)
  add_subdirectory(src/${layer})
endforeach()

enable_testing()
add_subdirectory(tests)
add_subdirectory(bench)
add_subdirectory(eval)
