find_package(Threads REQUIRED)

kinevox_library(base
  SOURCES channel.cpp config.cpp environment.cpp error.cpp files.cpp interrupt.cpp memory.cpp output_file.cpp
          process.cpp random.cpp
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
