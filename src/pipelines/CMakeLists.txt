kinevox_library(reading SOURCES reading.cpp PUBLIC kinevox_request kinevox_text)

kinevox_library(pipelines
  SOURCES
    narration.cpp piper.cpp speech.cpp speech_output.cpp
    qwen3_tts/conditioning.cpp qwen3_tts/model.cpp qwen3_tts/narrator.cpp qwen3_tts/pipeline.cpp qwen3_tts/plan.cpp
    qwen3_tts/recording.cpp qwen3_tts/stage.cpp qwen3_tts/voice.cpp
    vibevoice/model.cpp vibevoice/narrator.cpp vibevoice/pipeline.cpp vibevoice/plan.cpp
  PUBLIC kinevox_reading
  PRIVATE kinevox_media kinevox_onnx kinevox_qwen3_tts kinevox_vibevoice kinevox_vits)

kinevox_library(book_pipeline SOURCES book.cpp PUBLIC kinevox_request PRIVATE kinevox_documents kinevox_reading)

add_subdirectory(ltx)
add_subdirectory(whisper)
add_subdirectory(z_image)
