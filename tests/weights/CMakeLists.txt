kinevox_test(weights
  SOURCES block_stack_test.cpp lora_test.cpp pickled_tensor_test.cpp quantizing_test.cpp safetensors_test.cpp torch_file_test.cpp
          gguf_test.cpp upload_test.cpp weights_test.cpp
  LIBRARIES kinevox_nn kinevox_test_parity)
