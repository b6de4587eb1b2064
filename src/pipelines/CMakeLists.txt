kinevox_library(pipelines
  SOURCES
    speech.cpp speech_output.cpp piper.cpp
    qwen3_tts/model.cpp qwen3_tts/narrator.cpp qwen3_tts/pipeline.cpp qwen3_tts/plan.cpp qwen3_tts/voice.cpp
  PUBLIC kinevox_request
  PRIVATE kinevox_media kinevox_onnx kinevox_qwen3_tts kinevox_text kinevox_vits)

add_subdirectory(ltx)
