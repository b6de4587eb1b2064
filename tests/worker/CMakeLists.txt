kinevox_test(worker SOURCES life_test.cpp speech_test.cpp LIBRARIES kinevox_worker_handle kinevox_test_parity)
target_compile_definitions(worker-cases PRIVATE KINEVOX_WORKERS="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
add_dependencies(worker-tests kinevox-worker-torch)
add_dependencies(worker-mlx-tests kinevox-worker-mlx)
