# FFmpeg 5.1 or later. libavfilter is not linked but opened when needed: loading it would slow every start.
pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET libavformat>=59.27 libavcodec libavutil libswresample libswscale)
pkg_check_modules(AVFILTER REQUIRED libavfilter)
pkg_check_modules(VIPS REQUIRED IMPORTED_TARGET vips>=8.13)

kinevox_library(media
  SOURCES audio_decoder.cpp audio_encoder.cpp backlog.cpp bitmap.cpp clip_clock.cpp clip_encoder.cpp demuxer.cpp ffmpeg.cpp
          filter_graph.cpp footage.cpp footage_scan.cpp frame_converter.cpp frame_reader.cpp framing.cpp glimpse.cpp
          libvips.cpp muxer.cpp own_frames.cpp photo.cpp picture.cpp resampler.cpp sound.cpp sound_decoder.cpp
          sound_reader.cpp sound_track.cpp still_encoder.cpp tempo.cpp timeline.cpp tone_map.cpp video_frames.cpp
  PUBLIC kinevox_request
  PRIVATE PkgConfig::FFMPEG PkgConfig::VIPS ${CMAKE_DL_LIBS})
target_include_directories(kinevox_media SYSTEM PRIVATE ${AVFILTER_INCLUDE_DIRS})

pkg_check_modules(EBUR128 REQUIRED IMPORTED_TARGET libebur128)
kinevox_library(media_book SOURCES book_joiner.cpp loudness.cpp subtitle_track.cpp
  PUBLIC kinevox_media PRIVATE PkgConfig::FFMPEG PkgConfig::EBUR128)

# The pictures that a control model follows.
kinevox_library(media_control SOURCES canny.cpp inferno.cpp PUBLIC kinevox_request)
