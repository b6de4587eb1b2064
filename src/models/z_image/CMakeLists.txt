kinevox_library(z_image
  SOURCES autoencoder.cpp autoencoder_layers.cpp block.cpp checkpoint.cpp config.cpp image.cpp prompt_encoder.cpp
          rope.cpp sampler.cpp strips.cpp transformer.cpp
  PUBLIC kinevox_nn)
