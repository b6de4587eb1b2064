kinevox_library(whisper
  SOURCES alignment.cpp config.cpp decoder.cpp encoder.cpp greedy.cpp layers.cpp segments.cpp
  PUBLIC kinevox_nn)
