# The sources that a target has in one folder are compiled as one unit, since most of a file's time goes to its headers.
# So a name in an anonymous namespace must be unique in its folder. A source with options of its own is compiled alone.

option(CMAKE_UNITY_BUILD "Compile a folder at a time. Without it a clean build is slower, and one edit quicker" ON)

# A unit includes its sources by their full paths, which would otherwise reach the program and the compiler's cache.
add_compile_options(-ffile-prefix-map=${PROJECT_SOURCE_DIR}=.)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wno-subobject-linkage)  # It takes an included source for a header.
endif()

function(group_sources_by_folder folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP
      UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
    get_property(sources TARGET ${target} PROPERTY SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder} NORMALIZE)
      cmake_path(GET source PARENT_PATH group)
      cmake_path(GET group FILENAME group)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
    endforeach()
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(folder IN LISTS folders)
    group_sources_by_folder(${folder})
  endforeach()
endfunction()
cmake_language(DEFER CALL group_sources_by_folder ${CMAKE_SOURCE_DIR})
