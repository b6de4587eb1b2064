#pragma once

#include "request/messages.h"

namespace kinevox::ltx {

// Writes the LTX cloud's answer to `output`, as embeddings that Kinevox has saved.
void import_embeddings(const ImportEmbeddingsOrder& order, int output);

}  // namespace kinevox::ltx
