set(web ${PROJECT_SOURCE_DIR}/web)
file(GLOB_RECURSE files RELATIVE ${web} CONFIGURE_DEPENDS ${web}/*.html ${web}/*.css ${web}/*.js ${web}/*.svg)
list(TRANSFORM files PREPEND ${web}/ OUTPUT_VARIABLE paths)
add_custom_command(OUTPUT files.cpp
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${web} "-DFILES=${files}" -DOUTPUT=files.cpp -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${paths} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  VERBATIM)

set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # Not for the linter.

kinevox_library(studio SOURCES routes.cpp ${CMAKE_CURRENT_BINARY_DIR}/files.cpp PUBLIC kinevox_http PRIVATE kinevox_hub)
