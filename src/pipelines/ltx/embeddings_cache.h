// The embeddings of the latest prompts, so that another seed or size does not run the text encoder again.
#pragma once

#include <optional>
#include <string>

#include "pipelines/ltx/embeddings.h"

namespace kinevox::ltx {

// An entry that is damaged is as good as none.
std::optional<Embeddings> find_cached(const std::string& encoder, const std::string& prompt);

// Adds an entry, and drops those that have gone unused the longest.
void add_to_cache(const Embeddings& embeddings);

}  // namespace kinevox::ltx
