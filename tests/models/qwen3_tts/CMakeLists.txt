kinevox_test(qwen3_tts
  SOURCES config_test.cpp layout_test.cpp talker_test.cpp generation_test.cpp encoders_test.cpp codec_decoder_test.cpp
          batch_test.cpp
  LIBRARIES kinevox_qwen3_tts kinevox_test_parity nlohmann_json::nlohmann_json)
