add_subdirectory(audio)
add_subdirectory(text)
add_subdirectory(transformer)
add_subdirectory(video_vae)

kinevox_test(ltx SOURCES clip_test.cpp LIBRARIES kinevox_ltx kinevox_ltx_text kinevox_test_parity)
