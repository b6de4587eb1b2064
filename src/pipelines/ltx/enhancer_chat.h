// What Gemma 3 is told and shown when it enhances a prompt, and what is made of its answer.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "media/picture.h"
#include "models/gemma/generator.h"
#include "request/enhance.h"
#include "text/gemma_tokenizer.h"

namespace kinevox::ltx {

// What becomes of a photo that comes with the prompt.
enum class PhotoUse { none, shown, unseen };

std::string instructions_for(EnhanceRequest::Purpose purpose, PhotoUse photo);

// One turn of Gemma 3's chat, as LTX-2 frames it. `picture` may be absent.
gemma::Prompt chat_for(const GemmaTokenizer& tokenizer, std::string_view instructions, std::string_view prompt,
                       const Tensor& picture);

// LTX-2's settings.
gemma::Writing writing_for(const GemmaTokenizer& tokenizer, std::uint64_t seed);

// [side, side, 3] from −1 to 1, on the host. The photo is stretched, and nothing is cut off.
Tensor square_pixels(const Picture& photo, int side);

// Valid UTF-8 with plain quotes and dashes, from its first letter on. One that was `cut_short` loses its unfinished
// sentence.
std::string tidy_answer(std::string_view answer, bool cut_short);

}  // namespace kinevox::ltx
