kinevox_test(vibevoice
  SOURCES loading_test.cpp parity_test.cpp
  LIBRARIES kinevox_vibevoice kinevox_test_parity)
