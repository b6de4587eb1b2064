kinevox_library(ltx_text
  SOURCES projection.cpp connector.cpp prompt_encoder.cpp duration_head.cpp
  PUBLIC kinevox_gemma kinevox_ltx_checkpoint kinevox_ltx_transformer)
