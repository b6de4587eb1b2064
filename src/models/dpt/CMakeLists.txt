kinevox_library(dpt SOURCES backbone.cpp config.cpp decoder.cpp depth_model.cpp encoder.cpp resize.cpp PUBLIC kinevox_nn)
