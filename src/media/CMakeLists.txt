# FFmpeg 5.1 or later. libavfilter is left out: loading it would slow every start.
pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET libavformat>=59.27 libavcodec libavutil libswresample)

kinevox_library(media
  SOURCES audio_decoder.cpp audio_encoder.cpp ffmpeg.cpp resampler.cpp
  PUBLIC kinevox_request
  PRIVATE PkgConfig::FFMPEG)
