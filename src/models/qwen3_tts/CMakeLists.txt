kinevox_library(qwen3_tts
  SOURCES
    config.cpp config_checks.cpp codec_config.cpp
    talker.cpp code_predictor.cpp prompt.cpp utterance.cpp frame_batch.cpp batch.cpp
    speaker_encoder.cpp
    seanet.cpp codec_encoder.cpp vocoder.cpp codec_decoder.cpp
  PUBLIC kinevox_nn)
