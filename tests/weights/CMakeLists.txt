kinevox_test(weights
  SOURCES block_stack_test.cpp safetensors_test.cpp torch_file_test.cpp weights_test.cpp
  LIBRARIES kinevox_test_parity)
