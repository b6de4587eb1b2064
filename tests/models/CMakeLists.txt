add_subdirectory(dpt)
add_subdirectory(gemma)
add_subdirectory(ltx)
add_subdirectory(qwen3_tts)
add_subdirectory(vibevoice vibevoice_tests)  # build/tests/models/vibevoice is the tiny model.
add_subdirectory(vits)
add_subdirectory(whisper whisper_tests)  # Likewise.
add_subdirectory(z_image)
