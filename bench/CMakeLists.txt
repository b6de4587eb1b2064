include_directories(${PROJECT_SOURCE_DIR})  # For bench/driver.h.

add_executable(bench-bandwidth bandwidth.cpp)
target_link_libraries(bench-bandwidth PRIVATE kinevox_base kinevox_cpu_kernels)

add_executable(bench-frames frames.cpp)
target_link_libraries(bench-frames PRIVATE kinevox_qwen3_tts kinevox_engine_torch)

add_executable(bench-frame-parts frame_parts.cpp)
target_link_libraries(bench-frame-parts PRIVATE kinevox_qwen3_tts kinevox_engine_torch)

add_executable(bench-streams streams.cpp)
target_link_libraries(bench-streams PRIVATE kinevox_qwen3_tts kinevox_engine_torch)

if(NOT KINEVOX_CORE_ONLY)
  add_executable(bench-text text.cpp)
  target_link_libraries(bench-text PRIVATE kinevox_text)
endif()

add_executable(bench-video random_weights.cpp video.cpp video_jobs.cpp)
target_link_libraries(bench-video PRIVATE kinevox_ltx kinevox_ltx_lora kinevox_ltx_text kinevox_engine_torch)

add_executable(bench-video-weights random_weights.cpp video_jobs.cpp video_weights.cpp)
target_link_libraries(bench-video-weights PRIVATE kinevox_ltx kinevox_ltx_lora kinevox_ltx_text kinevox_engine_torch)

add_executable(bench-video-fits video_fits.cpp)
target_link_libraries(bench-video-fits PRIVATE kinevox_request)

if(KINEVOX_NVCC)
  add_executable(bench-upload upload.cpp)
  target_link_libraries(bench-upload PRIVATE kinevox_base cuda::runtime)
endif()

add_executable(bench-vibevoice vibevoice.cpp)
target_link_libraries(bench-vibevoice PRIVATE kinevox_vibevoice kinevox_engine_torch)

add_executable(bench-image image.cpp random_weights.cpp)
target_link_libraries(bench-image PRIVATE kinevox_z_image kinevox_engine_torch)
