kinevox_test(pipelines
  SOURCES piper_test.cpp qwen3_tts_test.cpp vibevoice_test.cpp
  LIBRARIES kinevox_pipelines kinevox_media kinevox_test_parity)
