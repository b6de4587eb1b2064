kinevox_test(ltx_transformer
  SOURCES parity_test.cpp guidance_test.cpp checkpoint_test.cpp
  LIBRARIES kinevox_ltx_transformer kinevox_test_parity)
