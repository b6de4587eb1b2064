#include "pipelines/qwen3_tts/voice.h"

#include <algorithm>
#include <utility>

#include "models/qwen3_tts/frame_batch.h"
#include "text/paragraphs.h"

namespace kinevox::qwen3_tts {
namespace {

constexpr std::size_t kEnoughToKnow = 100;  // As a spoken length: about seven seconds.
constexpr std::size_t kShelved = 8;         // Each takes about 2 MB for a second of its recording.

PromptSpec first_spec(const Model& model, const Plan& plan) {
  const ModelConfig& config = model.talker().config();
  PromptSpec spec{.role = model.role_ids(),
                  .language = plan.language,
                  .layout = config.variant == Variant::base ? TextLayout::streaming : TextLayout::whole};
  if (!plan.instruction.empty()) spec.instruction = model.instruction_ids(plan.instruction);
  if (plan.preset) spec.speaker = model.talker().embed_codec(std::vector{config.speakers.at(*plan.preset).id});
  auto [speaker, reference] = plan.cached ? plan.cached->conditioning(model)
                                          : encode_recording(model, plan.recording, !plan.transcript.empty());
  if (!speaker.empty()) spec.speaker = from_floats(speaker, {1, std::ssize(speaker)}, model.talker().device());
  if (!reference.empty()) {
    spec.reference = std::move(reference);
    spec.transcript = model.text_ids(plan.transcript);
  }
  return spec;
}

}  // namespace

Voice::Voice(const Model& model, const Plan& plan)
    : model_(model),
      spec_(first_spec(model, plan)),
      primed_(model.codec().start(spec_.reference)),
      settled_(spec_.speaker || !spec_.reference.empty()) {
  if (!spec_.reference.empty()) known_ = read_prefill(model.talker(), common_prefill(model.talker(), spec_));
}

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
  Prompt prompt = make_prompt(model_.talker(), spec);
  prompt.known = known_;
  return prompt;
}

std::shared_ptr<Voice> VoiceShelf::take(const Model& model, const Plan& plan) {
  if (!plan.cached) return std::make_shared<Voice>(model, plan);
  const std::string key = plan.cached->key();
  const auto found =
      std::ranges::find_if(entries_, [&](const Entry& e) { return e.key == key && e.language == plan.language; });
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
  } else {
    entries_.push_front({key, plan.language, std::make_shared<Voice>(model, plan)});
    if (entries_.size() > kShelved) entries_.pop_back();
  }
  return entries_.front().voice;
}

}  // namespace kinevox::qwen3_tts
