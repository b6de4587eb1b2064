// What the talker is given before it speaks, and while it does.
#pragma once

#include <optional>
#include <vector>

#include "models/qwen3_tts/talker.h"

namespace kinevox::qwen3_tts {

enum class TextLayout {
  streaming,  // One token of text with each frame. The reference implementation's default for Base.
  whole,      // All the text before the first frame. Its default for CustomVoice and VoiceDesign.
};

// Text is token ids. The parts combine freely.
struct PromptSpec {
  std::vector<int> instruction;  // "<|im_start|>user\nINSTRUCTION<|im_end|>\n", or empty.
  std::vector<int> role;         // "<|im_start|>assistant\n"
  std::optional<int> language;   // From find_language.
  Tensor speaker;                // [1, width], or absent: from the SpeakerEncoder, or Talker::embed_codec of a preset.

  // Speech for the talker to carry on from, and its words. Both or neither.
  std::vector<Frame> reference;
  std::vector<int> transcript;

  std::vector<int> text;  // Not empty.
  TextLayout layout = TextLayout::streaming;
};

struct Prompt {
  Tensor prefill;  // [positions, width]
  Tensor queue;    // [count, width]: the text added to each frame in turn. The last row is padding, and repeats.
  KvCache known;   // Empty, or what read_prefill() made of the first positions of `prefill`.
};

Prompt make_prompt(const Talker& talker, const PromptSpec& spec);

// The first positions of a streaming prompt, which are the same whatever its text: up to the end of the transcript. The
// reference's later frames each have a token of the text added, or attend to one. `spec.text` is not read.
Tensor common_prefill(const Talker& talker, PromptSpec spec);

}  // namespace kinevox::qwen3_tts
