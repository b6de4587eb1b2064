kinevox_library(gemma SOURCES config.cpp layer.cpp past.cpp encoder.cpp gguf.cpp packed.cpp PUBLIC kinevox_nn)
kinevox_library(gemma_writer SOURCES generator.cpp vision.cpp PUBLIC kinevox_gemma)
