kinevox_library(vits
  SOURCES attention.cpp decoder.cpp duration_predictor.cpp flow.cpp layers.cpp spline.cpp synthesizer.cpp
          text_encoder.cpp
  PUBLIC kinevox_nn)
