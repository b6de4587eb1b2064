// A tokenizer.json and a prompt to encode.
#include "text/gemma_tokenizer.h"
#include "fuzz/harness.h"

namespace kinevox {

void fuzz(std::string_view input) {
  const GemmaTokenizer tokenizer(take_part(input), "tokenizer.json");
  const std::vector<int> ids = tokenizer.encode(input);
  for (const int id : ids) require(id >= 0);
  tokenizer.decode(ids);
}

}  // namespace kinevox
