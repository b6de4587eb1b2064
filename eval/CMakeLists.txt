add_executable(eval-decoder decoder.cpp)
target_link_libraries(eval-decoder PRIVATE kinevox_nn kinevox_engine_torch)

add_subdirectory(piper_driver)
