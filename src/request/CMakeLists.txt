kinevox_library(request SOURCES audio_format.cpp placement.cpp speech.cpp PUBLIC kinevox_base)
