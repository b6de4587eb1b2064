kinevox_library(nn SOURCES attention.cpp conv.cpp decoder.cpp linear.cpp mel.cpp PUBLIC kinevox_weights)
