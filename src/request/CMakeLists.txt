kinevox_library(request
  SOURCES audio_format.cpp messages.cpp placement.cpp speech.cpp video.cpp video_plan.cpp video_words.cpp
  PUBLIC kinevox_base)
