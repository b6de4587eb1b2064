find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)

kinevox_library(hub
  SOURCES cache.cpp cache_stamp.cpp cached_files.cpp catalog.cpp choice.cpp download.cpp exchange.cpp fetch.cpp
          github.cpp hash.cpp http.cpp hub.cpp inventory.cpp layout.cpp licenses.cpp names.cpp part.cpp refusal.cpp
          remote.cpp removal.cpp repack.cpp safetensors_header.cpp settings.cpp stop.cpp vibevoice.cpp
          video_gguf.cpp ltx_cloud.cpp media_type.cpp
          single_parts.cpp video_files.cpp video_parts.cpp voices.cpp wording.cpp
  PUBLIC kinevox_request
  PRIVATE CURL::libcurl OpenSSL::Crypto)
