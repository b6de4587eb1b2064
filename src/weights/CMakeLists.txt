kinevox_library(weights
  SOURCES block_stream.cpp in_memory.cpp pickle.cpp safetensors.cpp torch_file.cpp torch_view.cpp weights.cpp zip.cpp
  PUBLIC kinevox_tensor)

add_subdirectory(onnx)
