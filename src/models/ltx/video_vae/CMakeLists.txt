kinevox_library(ltx_video_vae
  SOURCES config.cpp layers.cpp encoder.cpp decoder.cpp tiling.cpp tiled_decode.cpp upscaler.cpp
  PUBLIC kinevox_nn
  PRIVATE kinevox_ltx_checkpoint)
