kinevox_library(ltx_transformer
  SOURCES
    config.cpp positions.cpp rope.cpp timesteps.cpp layers.cpp block.cpp transformer.cpp
    track.cpp sampler.cpp distilled.cpp
  PUBLIC kinevox_nn
  PRIVATE kinevox_ltx_checkpoint)
