add_subdirectory(gemma)
add_subdirectory(ltx)
add_subdirectory(qwen3_tts)
add_subdirectory(vits)
