find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)

kinevox_library(hub
  SOURCES cache.cpp catalog.cpp choice.cpp download.cpp exchange.cpp fetch.cpp hash.cpp http.cpp hub.cpp
          inventory.cpp layout.cpp names.cpp part.cpp
          refusal.cpp remote.cpp settings.cpp stop.cpp video_files.cpp video_parts.cpp voices.cpp wording.cpp
  PUBLIC kinevox_request
  PRIVATE CURL::libcurl OpenSSL::Crypto)
