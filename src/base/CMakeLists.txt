kinevox_library(base
  SOURCES config.cpp environment.cpp error.cpp files.cpp random.cpp
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json)
