kinevox_test(vits
  SOURCES parity_test.cpp reader_test.cpp refusal_test.cpp
  LIBRARIES kinevox_vits kinevox_onnx kinevox_test_parity)
target_include_directories(vits-cases SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
