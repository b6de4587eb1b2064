# FFmpeg 5.1 or later. libavfilter is left out: loading it would slow every start.
pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET libavformat>=59.27 libavcodec libavutil libswresample libswscale)
pkg_check_modules(VIPS REQUIRED IMPORTED_TARGET vips>=8.12)

kinevox_library(media
  SOURCES audio_decoder.cpp audio_encoder.cpp clip_encoder.cpp ffmpeg.cpp muxer.cpp photo.cpp picture.cpp resampler.cpp
          video_frames.cpp
  PUBLIC kinevox_request
  PRIVATE PkgConfig::FFMPEG PkgConfig::VIPS)
