#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "pipelines/narration.h"
#include "pipelines/qwen3_tts/recording.h"
#include "pipelines/refusals.h"
#include "tensor/engine.h"
#include "text/unicode.h"
#include "worker/orders.h"

namespace kinevox {
namespace {

void check_language(const std::string& language, const std::vector<std::string>& known) {
  const std::string name = language_name(language);
  if (known.empty() || name == "auto" || std::ranges::find(known, name) != known.end()) return;
  throw Error({.code = ErrorCode::invalid_request,
               .field = "language",
               .cause = fmt::format("Qwen3-TTS does not speak '{}'.", language),
               .remedy = fmt::format("Use one of {}, or look for a Piper voice in `kinevox list --voices`.",
                                     fmt::join(known, ", "))});
}

}  // namespace

Accepted check(const CheckOrder& order) {
  SpeechRequest request = order.request;
  if (request.ref_audio && std::filesystem::is_fifo(*request.ref_audio)) {  // A pipe can be read only once.
    request.ref_audio.reset();
  }
  if (order.model) {
    const auto pipeline = open_speech_pipeline(*order.model, kHost, request.quantize);
    const Narration accepted(*pipeline, request, {}, /*more_text=*/request.text.empty());
    return {};
  }
  if (!request.text.empty() && !has_words(request.text)) throw nothing_to_say();
  if (request.language) check_language(*request.language, order.languages);
  if (request.ref_audio) qwen3_tts::read_recording(*request.ref_audio);
  if (request.device && request.device != kHost) open_device(*request.device);
  return {};
}

std::string spelling_language(const SpeechRequest& request, const SpeechModel& model) {
  if (model.path.empty()) return request.language.value_or("auto");
  return open_speech_pipeline(model, kHost, request.quantize)->narrator(request, {})->traits().language;
}

SpeechPreview preview(const PreviewOrder& order) {
  const SpeechRequest& request = order.request;
  const Reading reading = reading_of(order.model.family);
  const std::optional<SpokenStyle> style = style_of(request, reading, spelling_language(request, order.model));
  SpeechPreview preview{.text = style ? to_spoken(request.text, *style) : request.text};
  for (Passage& piece : cut_into_pieces(preview.text, reading)) preview.pieces.push_back(std::move(piece.text));
  return preview;
}

InspectedRecording inspect(const InspectOrder& order) {
  return {.duration = qwen3_tts::inspect_recording(order.recording, order.transcript)};
}

}  // namespace kinevox
