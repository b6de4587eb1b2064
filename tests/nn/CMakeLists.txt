kinevox_test(nn SOURCES conv_test.cpp LIBRARIES kinevox_nn kinevox_test_parity)
