kinevox_library(z_image_pipeline
  SOURCES photo.cpp pipeline.cpp prompt.cpp
  PUBLIC kinevox_request kinevox_z_image
  PRIVATE kinevox_media kinevox_text)
