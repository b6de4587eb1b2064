kinevox_library(pipelines
  SOURCES
    narration.cpp piper.cpp reading.cpp speech.cpp speech_output.cpp
    qwen3_tts/conditioning.cpp qwen3_tts/model.cpp qwen3_tts/narrator.cpp qwen3_tts/pipeline.cpp qwen3_tts/plan.cpp
    qwen3_tts/recording.cpp qwen3_tts/voice.cpp
    vibevoice/model.cpp vibevoice/narrator.cpp vibevoice/pipeline.cpp vibevoice/plan.cpp
  PUBLIC kinevox_request kinevox_text
  PRIVATE kinevox_media kinevox_onnx kinevox_qwen3_tts kinevox_vibevoice kinevox_vits)

add_subdirectory(ltx)
