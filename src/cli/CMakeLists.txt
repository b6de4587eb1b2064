find_package(CLI11 REQUIRED CONFIG)

add_executable(kinevox console.cpp main.cpp)
target_link_libraries(kinevox PRIVATE kinevox_request CLI11::CLI11)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS KINEVOX_VERSION="${PROJECT_VERSION}")
