add_subdirectory(mps)

kinevox_test(cpu-kernels SOURCES cpu_kernels_test.cpp LIBRARIES kinevox_cpu_kernels)
kinevox_test(tensor
  SOURCES cuda_speech_test.cpp decoding_test.cpp fp8_test.cpp half_test.cpp matrix_test.cpp ops_test.cpp transformer_test.cpp volume_test.cpp
  LIBRARIES kinevox_test_parity)

if(TARGET kinevox_engine_mlx)
  # Only a full-size clip has operations that MLX is given in pieces, unless the pieces are made tiny.
  add_test(NAME tensor-mlx-pieces COMMAND tensor-mlx-tests --gtest_filter=Linear.*:Conv*:Attention.*)
  set_tests_properties(tensor-mlx-pieces PROPERTIES ENVIRONMENT KINEVOX_MLX_PIECE_GFLOP=0.000001)

  kinevox_test(mlx-memory SOURCES mlx_memory_test.cpp LIBRARIES kinevox_engine_mlx)
endif()
