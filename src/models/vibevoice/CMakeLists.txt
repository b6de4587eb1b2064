kinevox_library(vibevoice
  SOURCES
    config.cpp preset.cpp backbone.cpp diffusion_head.cpp denoiser.cpp frame_generator.cpp
    acoustic_decoder.cpp sound_stream.cpp
  PUBLIC kinevox_nn)
