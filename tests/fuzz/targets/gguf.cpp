// A GGUF file: its header, its blocks and the tokenizer in its metadata.
#include "weights/gguf.h"
#include "fuzz/harness.h"
#include "text/gemma_tokenizer.h"

namespace kinevox {

void fuzz(std::string_view input) {
  const auto file = std::make_shared<const GgufFile>(scratch_file("model.gguf", input));
  file->main_type();
  read_all(*gguf_source(file, [](const std::string& name) { return name; }));
  if (!file->text("tokenizer.ggml.model")) return;
  const GemmaTokenizer tokenizer(*file);
  tokenizer.decode(tokenizer.encode("<bos>a fox, 狐 <b>"));
}

}  // namespace kinevox
