add_subdirectory(mps)

kinevox_test(cpu-kernels SOURCES cpu_kernels_test.cpp LIBRARIES kinevox_cpu_kernels)
kinevox_test(tensor
  SOURCES decoding_test.cpp matrix_test.cpp ops_test.cpp transformer_test.cpp volume_test.cpp
  LIBRARIES kinevox_test_parity)
