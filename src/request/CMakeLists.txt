kinevox_library(request
  SOURCES audio_format.cpp messages.cpp placement.cpp speech.cpp video.cpp video_plan.cpp
  PUBLIC kinevox_base)
