kinevox_library(weights SOURCES safetensors.cpp weights.cpp PUBLIC kinevox_tensor)

add_subdirectory(onnx)
