// A Piper voice's .onnx file.
#include "fuzz/harness.h"
#include "weights/onnx/piper_voice.h"

namespace kinevox {

void fuzz(std::string_view input) { read_all(*open_piper_voice(scratch_file("voice.onnx", input))); }

}  // namespace kinevox
