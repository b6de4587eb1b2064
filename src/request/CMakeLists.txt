kinevox_library(request
  SOURCES audio_format.cpp messages.cpp placement.cpp speech.cpp video.cpp video_plan.cpp video_words.cpp
          fields.cpp reports.cpp route.cpp speech_fields.cpp video_fields.cpp video_progress.cpp
          image_plan.cpp image_rules.cpp memory_budget.cpp
          clip_fields.cpp cloud.cpp enhance_plan.cpp image_fields.cpp talk_fields.cpp
          video_checks.cpp video_quantization.cpp video_window.cpp transcription.cpp transcript_formats.cpp
          captions.cpp cues.cpp script_marks.cpp
          book_fields.cpp book_request.cpp
  PUBLIC kinevox_base)
