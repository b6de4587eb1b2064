find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

kinevox_library(onnx SOURCES graph.cpp piper_voice.cpp PUBLIC kinevox_weights)
target_include_directories(kinevox_onnx SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
