kinevox_library(ltx_transformer
  SOURCES
    config.cpp gguf.cpp positions.cpp rope.cpp timesteps.cpp layers.cpp block.cpp transformer.cpp
    track.cpp guidance.cpp sampler.cpp sigmas.cpp
  PUBLIC kinevox_nn
  PRIVATE kinevox_ltx_checkpoint)
