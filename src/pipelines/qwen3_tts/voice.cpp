#include "pipelines/qwen3_tts/voice.h"

#include "text/paragraphs.h"

namespace kinevox::qwen3_tts {
namespace {

constexpr std::size_t kEnoughToKnow = 100;  // As a spoken length: about seven seconds.

PromptSpec first_spec(const Model& model, const Plan& plan) {
  const ModelConfig& config = model.talker().config();
  PromptSpec spec{.role = model.role_ids(),
                  .language = plan.language,
                  .layout = config.variant == Variant::base ? TextLayout::streaming : TextLayout::whole};
  if (!plan.instruction.empty()) spec.instruction = model.instruction_ids(plan.instruction);
  if (plan.preset) spec.speaker = model.talker().embed_codec(std::vector{config.speakers.at(*plan.preset).id});
  if (!plan.recording.empty()) spec.speaker = model.speaker_vector(plan.recording);
  if (!plan.transcript.empty()) {
    spec.reference = model.encode(plan.recording);
    spec.transcript = model.text_ids(plan.transcript);
  }
  return spec;
}

}  // namespace

Voice::Voice(const Model& model, const Plan& plan)
    : model_(model),
      spec_(first_spec(model, plan)),
      primed_(model.codec().start(spec_.reference)),
      settled_(spec_.speaker || !spec_.reference.empty()) {}

void Voice::adopt(std::string_view text, std::span<const Frame> frames, std::span<const float> samples) {
  if (frames.empty()) return;
  if (adopted_text_.empty()) {
    adopted_text_ = text;
  } else {
    append_words(adopted_text_, text);
  }
  adopted_samples_.insert(adopted_samples_.end(), samples.begin(), samples.end());
  // VoiceDesign has no speaker encoder, and has never seen a speaker's vector.
  if (model_.talker().config().variant == Variant::base) spec_.speaker = model_.speaker_vector(adopted_samples_);
  spec_.reference.insert(spec_.reference.end(), frames.begin(), frames.end());
  spec_.transcript = model_.text_ids(adopted_text_);
  primed_ = model_.codec().start(spec_.reference);
  settled_ = spoken_length(adopted_text_) >= kEnoughToKnow;
}

Prompt Voice::prompt(std::string_view text) const {
  PromptSpec spec = spec_;
  spec.text = model_.text_ids(text);
  return make_prompt(model_.talker(), spec);
}

}  // namespace kinevox::qwen3_tts
