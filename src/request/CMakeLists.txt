kinevox_library(request SOURCES audio_format.cpp messages.cpp placement.cpp speech.cpp PUBLIC kinevox_base)
