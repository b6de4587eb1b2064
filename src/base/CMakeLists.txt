find_package(Threads REQUIRED)

kinevox_library(base
  SOURCES channel.cpp config.cpp environment.cpp error.cpp files.cpp interrupt.cpp memory.cpp output_file.cpp
          process.cpp random.cpp wording.cpp utc.cpp
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)

if(NOT KINEVOX_CORE_ONLY)
  find_package(spdlog REQUIRED CONFIG)
  kinevox_library(log SOURCES log.cpp PUBLIC kinevox_base PRIVATE spdlog::spdlog)
endif()
