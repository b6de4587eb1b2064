find_package(Threads REQUIRED)

kinevox_library(base
  SOURCES channel.cpp config.cpp environment.cpp error.cpp files.cpp held_file.cpp interrupt.cpp numbers.cpp
          output_file.cpp process.cpp random.cpp secrets.cpp sockets.cpp wording.cpp utc.cpp
          gguf_file.cpp mapped_origins.cpp
          platform/${KINEVOX_SYSTEM}.cpp platform/${KINEVOX_SYSTEM}_memory.cpp
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE ${CMAKE_DL_LIBS})

if(NOT KINEVOX_CORE_ONLY)
  find_package(spdlog REQUIRED CONFIG)
  kinevox_library(log SOURCES log.cpp PUBLIC kinevox_base PRIVATE spdlog::spdlog)
endif()
