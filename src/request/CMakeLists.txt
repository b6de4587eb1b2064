kinevox_library(request
  SOURCES audio_format.cpp messages.cpp placement.cpp speech.cpp video.cpp video_plan.cpp video_words.cpp
          fields.cpp reports.cpp route.cpp speech_fields.cpp video_fields.cpp video_progress.cpp
  PUBLIC kinevox_base)
