add_subdirectory(qwen3_tts)
add_subdirectory(vits)
