kinevox_library(ltx_checkpoint SOURCES checkpoint.cpp PUBLIC kinevox_nn)
kinevox_library(ltx_lora SOURCES lora.cpp PUBLIC kinevox_weights)

add_subdirectory(audio)
add_subdirectory(text)
add_subdirectory(transformer)
add_subdirectory(video_vae)

kinevox_library(ltx
  SOURCES early_load.cpp parts.cpp conditioning.cpp stages.cpp clip.cpp
  PUBLIC kinevox_ltx_transformer kinevox_ltx_video_vae kinevox_ltx_audio)
