// Enhancing a prompt with the local Gemma 3, and the routes that only Gemini could serve.
#include <algorithm>
#include <cctype>

#include "base/wording.h"
#include "jobs/input_check.h"
#include "request/checks.h"
#include "request/speech.h"
#include "server/desktop/loras.h"
#include "server/desktop/versions.h"

namespace kinevox::desktop {
namespace {

using Purpose = EnhanceRequest::Purpose;

// Words that a LoRA needs in the prompt.
struct Trigger {
  std::string words;
  bool leads = false;
};

struct PromptOrder {
  EnhanceRequest request;
  std::vector<Trigger> triggers;
};

http::StatusError no_gemini(std::string remedy) {
  return not_offered("Kinevox does not use Gemini.", std::move(remedy));
}

void add_trigger(PromptOrder& order, const Json& entry) {
  if (!entry["prompt_template"].is_null()) {
    throw not_offered("This LoRA needs a prompt of a fixed form, which enhancing would break.",
                      "Write it as the LoRA's instructions show.");
  }
  if (!entry["trigger"].is_string() || entry["trigger_placement"].is_null()) return;
  const bool leads =
      entry["trigger_placement"] == "first_token" && std::ranges::none_of(order.triggers, &Trigger::leads);
  order.triggers.push_back({entry["trigger"].get<std::string>(), leads});
}

PromptOrder read_prompt_order(Fields& fields, const std::filesystem::path& models_folder) {
  PromptOrder order{.request = {.prompt = required_prompt(fields), .seed = random_seed()}};
  if (const auto image = text_of(fields, "imagePath")) order.request.image = *image;
  const std::vector<std::string> loras = strings_of(fields, "loraCatalogIds");
  const std::optional<std::string> ic_lora = text_of(fields, "icLoraId");
  const bool drawn = one_of(fields, "conditioningType", {"canny", "depth"}).has_value();
  const bool still = one_of(fields, "mediaType", {"video", "image"}) == "image";
  if (int{!loras.empty()} + int{ic_lora.has_value()} + int{drawn} > (still ? 0 : 1)) {
    throw refusal("", "Only a video's prompt can be for LoRAs, an IC-LoRA or a conditioning, and for one of those.",
                  "Leave the others out.");
  }
  if (one_of(fields, "provider", {"local", "api"}) == "api") throw no_gemini("Enhance with the local text encoder.");
  order.request.purpose = still ? Purpose::image : ic_lora || drawn ? Purpose::controlled_clip : Purpose::clip;
  for (const std::string& id : ic_lora ? std::vector{*ic_lora} : loras) {
    add_trigger(order, library_item(models_folder, ic_lora.has_value(), id, "LORA_CATALOG_ID_NOT_FOUND").entry);
  }
  return order;
}

// Where `words` first stand as whole words, in any case.
std::size_t find_words(const std::string& text, const std::string& words) {
  const std::string lower = lower_case(text), sought = lower_case(words);
  const auto in_word = [&](std::size_t at) {
    return at < lower.size() && std::isalnum(static_cast<unsigned char>(lower[at]));
  };
  std::size_t at = lower.find(sought);
  while (at != std::string::npos && (in_word(at - 1) || in_word(at + sought.size()))) at = lower.find(sought, at + 1);
  return at;
}

std::string with_triggers(std::string prompt, const std::vector<Trigger>& triggers) {
  for (const auto& [words, leads] : triggers) {
    const std::size_t at = find_words(prompt, words);
    if (leads && at != 0) prompt.insert(0, words + " ");
    if (!leads && at == std::string::npos) prompt += " " + words;
  }
  return prompt;
}

Json enhance(const http::Request& request, const Backend& backend) {
  const Choices choices = backend.choices();
  PromptOrder order =
      read_body(request, [&](Fields& fields) { return read_prompt_order(fields, choices.models_folder); });
  if (order.request.image) check_input({"imagePath", *order.request.image});
  if (!can_enhance(backend)) {
    throw failure(409, "LOCAL_TEXT_ENCODER_NOT_AVAILABLE", "Enhancing a prompt needs Gemma 3, which is not on disk.",
                  "Download it in Settings, under Text Encoding.");
  }
  order.request.model = active_install(backend, choices).model;
  const auto rewrite = [&services = backend.services, order](const VideoEvents& events, const Run& run) {
    const EnhanceRequest asked = services.settings.preference.applied_to(order.request);
    return with_triggers(services.video.enhance(asked, events, run), order.triggers);
  };
  const Generation made = backend.slot.rewrite(rewrite, request.stop());
  if (made.status != Generation::Status::complete) throw failure(409, "", "The enhancement was cancelled.");
  return {{"enhancedPrompt", made.results.at(0)}};
}

}  // namespace

void add_prompt_routes(http::Routes& routes, const Backend& backend) {
  serve(routes, operation("POST", "/api/enhance-prompt"),
        [&](const http::Request& request) { return enhance(request, backend); });
  serve(routes, operation("POST", "/api/suggest-gap-prompt"),
        [](const http::Request&) -> Json { throw no_gemini("Write the gap's prompt yourself."); });
  serve(routes, operation("GET", "/api/settings/gemini-models"),
        [](const http::Request&) -> Json { throw no_gemini("It enhances prompts on this machine, with Gemma 3."); });
}

}  // namespace kinevox::desktop
