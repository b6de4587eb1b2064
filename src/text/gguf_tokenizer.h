#pragma once

#include "base/gguf_file.h"
#include "text/tokenizer_json.h"

namespace kinevox {

// The SentencePiece vocabulary in a GGUF file's metadata, as the tokens, merges and added tokens that do the same. It
// has no settings.
TokenizerJson read_gguf_tokenizer(const GgufFile& file);

}  // namespace kinevox
