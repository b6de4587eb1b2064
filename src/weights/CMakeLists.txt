kinevox_library(weights
  SOURCES block_stream.cpp fp8_matrix.cpp in_memory.cpp lora_file.cpp lora_keys.cpp lora_stack.cpp pickle.cpp
          gguf.cpp overlay.cpp pickled_tensor.cpp
          quantizing.cpp safetensors.cpp torch_file.cpp torch_view.cpp weights.cpp zip.cpp
  PUBLIC kinevox_tensor)

add_subdirectory(onnx)
