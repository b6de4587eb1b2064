include_directories(${PROJECT_SOURCE_DIR})  # For bench/driver.h.

add_executable(eval-decoder decoder.cpp)
target_link_libraries(eval-decoder PRIVATE kinevox_nn kinevox_engine_torch)

add_subdirectory(piper_driver)

add_executable(eval-ltx ltx.cpp)
target_link_libraries(eval-ltx PRIVATE kinevox_ltx kinevox_engine_torch)

if(TARGET kinevox_whisper_pipeline)
  add_executable(eval-whisper whisper.cpp)
  target_link_libraries(eval-whisper PRIVATE kinevox_whisper_pipeline kinevox_engine_torch)
endif()
