kinevox_library(jobs
  SOURCES diagnosis.cpp fit.cpp machine.cpp speech_service.cpp video_service.cpp worker.cpp
  PUBLIC kinevox_hub
  PRIVATE kinevox_text_encoding)
