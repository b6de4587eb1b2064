add_subdirectory(audio)
add_subdirectory(text)
add_subdirectory(transformer)
add_subdirectory(video_vae)

kinevox_test(ltx
  SOURCES clip_test.cpp variations_test.cpp
  LIBRARIES kinevox_ltx kinevox_ltx_lora kinevox_ltx_text kinevox_test_parity)
kinevox_test(ltx_early_load TORCH_ONLY SOURCES early_load_test.cpp LIBRARIES kinevox_ltx kinevox_test_parity)
kinevox_test(ltx_lora SOURCES lora_test.cpp LIBRARIES kinevox_ltx_lora kinevox_nn kinevox_test_parity)
