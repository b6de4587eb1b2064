kinevox_test(gemma SOURCES config_test.cpp encoder_test.cpp LIBRARIES kinevox_gemma kinevox_test_parity)
