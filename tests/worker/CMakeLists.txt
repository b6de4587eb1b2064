kinevox_test(worker TORCH_ONLY
  SOURCES life_test.cpp speech_test.cpp LIBRARIES kinevox_worker_handle kinevox_test_parity)
target_compile_definitions(worker-cases PRIVATE KINEVOX_WORKER="$<TARGET_FILE:kinevox-worker-torch>")
add_dependencies(worker-tests kinevox-worker-torch)
