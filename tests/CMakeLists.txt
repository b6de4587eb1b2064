find_package(GTest REQUIRED CONFIG)

add_subdirectory(support)

foreach(layer IN LISTS tested_layers)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${layer}/CMakeLists.txt)
    add_subdirectory(${layer})
  endif()
endforeach()
