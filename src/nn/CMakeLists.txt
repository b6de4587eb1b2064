kinevox_library(nn SOURCES attention.cpp conv.cpp decoder.cpp PUBLIC kinevox_weights)
