kinevox_library(gemma SOURCES config.cpp layer.cpp encoder.cpp packed.cpp PUBLIC kinevox_nn)
