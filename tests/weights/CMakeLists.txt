kinevox_test(weights SOURCES safetensors_test.cpp weights_test.cpp LIBRARIES kinevox_test_parity)
