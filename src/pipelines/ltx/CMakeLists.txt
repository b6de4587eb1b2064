kinevox_library(ltx_depth SOURCES depth.cpp PUBLIC kinevox_media_control PRIVATE kinevox_dpt)
kinevox_library(ltx_seams SOURCES seams.cpp PUBLIC kinevox_request)
kinevox_library(ltx_enhancer_chat
  SOURCES enhancer_chat.cpp
  PUBLIC kinevox_gemma_writer kinevox_media kinevox_text
  PRIVATE kinevox_dpt)
kinevox_library(ltx_prompt_services
  SOURCES cloud_embeddings.cpp enhance.cpp
  PUBLIC kinevox_ltx_pipeline
  PRIVATE kinevox_ltx kinevox_ltx_enhancer_chat kinevox_ltx_text)

kinevox_library(ltx_pipeline
  SOURCES adapters.cpp conditioning.cpp edit.cpp embeddings.cpp embeddings_cache.cpp files.cpp generate.cpp inputs.cpp
          layout.cpp pipeline.cpp prompt.cpp recipe.cpp renderer.cpp repack.cpp text_files.cpp
  PUBLIC kinevox_request
  PRIVATE kinevox_ltx kinevox_ltx_depth kinevox_ltx_lora kinevox_ltx_seams kinevox_ltx_text kinevox_media kinevox_text)
