kinevox_library(ltx_checkpoint SOURCES checkpoint.cpp PUBLIC kinevox_nn)

add_subdirectory(audio)
add_subdirectory(text)
add_subdirectory(transformer)
add_subdirectory(video_vae)
