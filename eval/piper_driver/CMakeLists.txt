add_executable(eval-piper main.cpp)
target_link_libraries(eval-piper PRIVATE kinevox_vits kinevox_onnx kinevox_engine_torch)
