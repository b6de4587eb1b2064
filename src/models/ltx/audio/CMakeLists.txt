kinevox_library(ltx_audio
  SOURCES decoder.cpp interpolator.cpp generator.cpp vocoder.cpp
  PUBLIC kinevox_nn
  PRIVATE kinevox_ltx_checkpoint)
