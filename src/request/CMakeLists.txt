kinevox_library(request SOURCES placement.cpp PUBLIC kinevox_base)
