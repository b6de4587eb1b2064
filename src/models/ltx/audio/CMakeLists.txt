kinevox_library(ltx_audio
  SOURCES decoder.cpp encoder.cpp interpolator.cpp generator.cpp layers.cpp vocoder.cpp
  PUBLIC kinevox_nn
  PRIVATE kinevox_ltx_checkpoint)
