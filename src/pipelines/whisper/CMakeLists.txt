kinevox_library(whisper_pipeline
  SOURCES model.cpp tape.cpp transcriber.cpp verify.cpp voicing.cpp
  PUBLIC kinevox_media kinevox_request kinevox_whisper
  PRIVATE kinevox_text)
