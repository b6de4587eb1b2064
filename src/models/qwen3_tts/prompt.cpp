#include "models/qwen3_tts/prompt.h"

#include <algorithm>
#include <cassert>

#include "tensor/ops.h"

namespace kinevox::qwen3_tts {
namespace {

std::vector<int> joined(std::vector<int> first, const std::vector<int>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The codec stream's choice of language, and its speaker.
Tensor conditions(const Talker& talker, const PromptSpec& spec) {
  const CodecIds& id = talker.config().codec;
  const Tensor language =
      talker.embed_codec(spec.language ? std::vector{id.think, id.think_bos, *spec.language, id.think_eos}
                                       : std::vector{id.nothink, id.think_bos, id.think_eos});
  return spec.speaker ? concat({language, spec.speaker}, 0) : language;
}

}  // namespace

// Each position is a row of the text stream plus a row of the codec stream:
//
//   text   instruction role | pad…               bos | streaming:  words…, then pad…  | whole:  words…  pad…
//   codec                   | language, speaker  pad |             bos, reference…    |         pad…    bos, reference…
//
// where the words are the transcript, the text and eos. Those that outlast the reference wait in the queue.
Prompt make_prompt(const Talker& talker, const PromptSpec& spec) {
  assert(!spec.text.empty() && spec.reference.empty() == spec.transcript.empty());
  const TextIds& text_id = talker.config().text;
  const CodecIds& codec_id = talker.config().codec;
  const Tensor text_pad = talker.embed_text({text_id.pad});
  const Tensor codec_pad = talker.embed_codec(std::vector{codec_id.pad});
  const Tensor opening = concat({talker.embed_text(joined(spec.instruction, spec.role)),
                                 text_pad + conditions(talker, spec), talker.embed_text({text_id.bos}) + codec_pad},
                                0);

  std::vector<int> words = joined(joined(spec.transcript, spec.text), {text_id.eos});
  Tensor speech = talker.embed_codec(std::vector{codec_id.bos});
  if (!spec.reference.empty()) speech = concat({speech, talker.embed_frames(spec.reference)}, 0);

  if (spec.layout == TextLayout::whole) {
    return {.prefill = concat({opening, talker.embed_text(words) + codec_pad, text_pad + speech}, 0),
            .queue = text_pad};
  }
  const std::int64_t spoken = speech.size(0);
  words.resize(std::max<std::int64_t>(std::ssize(words), spoken) + 1, text_id.pad);
  const Tensor text = talker.embed_text(words);
  return {.prefill = concat({opening, slice(text, 0, 0, spoken) + speech}, 0),
          .queue = slice(text, 0, spoken, text.size(0))};
}

Tensor common_prefill(const Talker& talker, PromptSpec spec) {
  assert(spec.layout == TextLayout::streaming);
  spec.text = {talker.config().text.pad};
  const Tensor prefill = make_prompt(talker, spec).prefill;
  // At least the last position is left over, as the first frame reads it.
  const std::int64_t rest = std::max<std::int64_t>(1 + std::ssize(spec.reference) - std::ssize(spec.transcript), 1);
  return slice(prefill, 0, 0, prefill.size(0) - rest);
}

}  // namespace kinevox::qwen3_tts
