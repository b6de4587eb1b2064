include_directories(${PROJECT_SOURCE_DIR})  # For bench/driver.h.

add_executable(bench-bandwidth bandwidth.cpp)
target_link_libraries(bench-bandwidth PRIVATE kinevox_base kinevox_cpu_kernels)

add_executable(bench-frames frames.cpp)
target_link_libraries(bench-frames PRIVATE kinevox_qwen3_tts kinevox_engine_torch)

if(NOT KINEVOX_CORE_ONLY)
  add_executable(bench-text text.cpp)
  target_link_libraries(bench-text PRIVATE kinevox_text)
endif()

add_executable(bench-video random_weights.cpp video.cpp)
target_link_libraries(bench-video PRIVATE kinevox_ltx kinevox_engine_torch)

add_executable(bench-vibevoice vibevoice.cpp)
target_link_libraries(bench-vibevoice PRIVATE kinevox_vibevoice kinevox_engine_torch)
