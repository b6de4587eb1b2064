# FFmpeg 5.1 or later. libavfilter is not linked but opened when needed: loading it would slow every start.
pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET libavformat>=59.27 libavcodec libavutil libswresample libswscale)
pkg_check_modules(AVFILTER REQUIRED libavfilter)
pkg_check_modules(VIPS REQUIRED IMPORTED_TARGET vips>=8.13)

kinevox_library(media
  SOURCES audio_decoder.cpp audio_encoder.cpp bitmap.cpp clip_encoder.cpp ffmpeg.cpp muxer.cpp photo.cpp picture.cpp
          resampler.cpp tempo.cpp video_frames.cpp
  PUBLIC kinevox_request
  PRIVATE PkgConfig::FFMPEG PkgConfig::VIPS ${CMAKE_DL_LIBS})
target_include_directories(kinevox_media SYSTEM PRIVATE ${AVFILTER_INCLUDE_DIRS})
