// The tokenizer.json of Hugging Face's tokenizers, for a BPE model. Gemma's is 33 MB, so it is read in one pass, with
// no document in between.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "text/vocabulary.h"

namespace kinevox {

struct TokenizerJson {
  struct AddedToken {
    std::string content;
    int id = -1;
    bool is_plain = true;  // It matches the raw text wherever it stands, and takes no white space with it.
  };

  std::vector<Vocabulary::Token> tokens;
  std::vector<std::string> merges;  // The left and the right part of each in turn, however the file spells them.
  std::vector<AddedToken> added_tokens;

  // Every other value that is not null, as text, by its dotted keys: "normalizer.pattern.String". Lists add nothing to
  // a path, so of their members' values the last stands.
  std::map<std::string, std::string> settings;
};

// `file` names the text in errors.
TokenizerJson parse_tokenizer_json(std::string_view text, std::string_view file);

}  // namespace kinevox
