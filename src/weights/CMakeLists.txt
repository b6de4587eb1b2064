kinevox_library(weights SOURCES block_stream.cpp in_memory.cpp safetensors.cpp weights.cpp PUBLIC kinevox_tensor)

add_subdirectory(onnx)
