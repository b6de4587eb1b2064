kinevox_test(pipelines
  SOURCES piper_test.cpp qwen3_tts_test.cpp vibevoice_test.cpp
  LIBRARIES kinevox_pipelines kinevox_media kinevox_test_parity)

kinevox_test(ltx_repack
  SOURCES ltx_repack_test.cpp
  LIBRARIES kinevox_ltx_pipeline kinevox_ltx kinevox_ltx_text kinevox_test_parity)
