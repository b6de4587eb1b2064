kinevox_library(ltx_pipeline
  SOURCES embeddings.cpp embeddings_cache.cpp files.cpp pipeline.cpp prompt.cpp repack.cpp
  PUBLIC kinevox_request
  PRIVATE kinevox_ltx kinevox_ltx_text kinevox_media kinevox_text)
