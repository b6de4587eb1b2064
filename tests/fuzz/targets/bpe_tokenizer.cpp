// A vocab.json, its merges.txt and a text to encode.
#include "fuzz/harness.h"
#include "text/bpe.h"

namespace kinevox {

void fuzz(std::string_view input) {
  const std::filesystem::path folder = scratch_file("vocab.json", take_part(input)).parent_path();
  scratch_file("merges.txt", take_part(input));
  accepts([&] { read_token_bytes(folder, 8); });
  const BpeTokenizer tokenizer(folder);
  for (const int id : tokenizer.encode(input)) require(id >= 0 && id <= tokenizer.largest_id());
}

}  // namespace kinevox
