#include <fmt/format.h>

#include <algorithm>

#include "pipelines/qwen3_tts/plan.h"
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

void check(const CheckOrder& order) {
  const SpeechRequest& request = order.request;
  if (!has_words(request.text)) throw nothing_to_say();
  if (request.language) check_language(*request.language, order.languages);
  // A pipe can be read only once.
  if (request.ref_audio && !std::filesystem::is_fifo(*request.ref_audio)) {
    qwen3_tts::read_recording(*request.ref_audio);
  }
  if (request.device) open_device(*request.device);
}

}  // namespace kinevox
