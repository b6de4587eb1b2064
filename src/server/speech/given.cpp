#include "server/speech/given.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "request/checks.h"
#include "server/http/syntax.h"
#include "server/wire.h"

namespace kinevox::speech {
namespace {

struct Option {
  const char* name;
  const char* schema;  // Its members.
  const char* description;
};

constexpr const char* kText = R"("type": "string")";
constexpr const char* kUpToTen = R"("type": "number", "minimum": 0, "maximum": 10)";
constexpr const char* kTopK = R"("type": "integer", "minimum": 0, "maximum": 1000000)";
constexpr const char* kTopP = R"("type": "number", "minimum": 0, "maximum": 1)";

constexpr auto kOptions = std::to_array<Option>({
    {"model", kText, "From /v1/audio/models. OpenAI's names mean the default."},
    {"voice", R"("type": ["string", "object"], "properties": {"id": {"type": "string"}})",
     "From /v1/audio/voices. OpenAI's names mean the default."},
    {"speed", R"("type": "number", "minimum": 0.25, "maximum": 4)", "Of the tempo. The pitch stays."},
    {"sample_rate", R"("type": "integer", "minimum": 8000, "maximum": 48000)", "Of the audio."},
    {"instructions", kText, "How to speak. Passed over, with a warning, if the default model cannot follow it."},
    {"instruct", kText, "The same, but it chooses a model that can."},
    {"speaker", R"("type": ["string", "integer"])", "Of a Piper voice that has several."},
    {"language", kText, "A name such as english, or auto."},
    {"ref_audio", kText, "A recording to clone: a data URL, an upload's id, or a path in the reference folder."},
    {"ref_text", kText, "What the recording says."},
    {"normalize", R"("type": "boolean")", "False leaves markup and numbers as they are written."},
    {"seed", R"("type": "integer", "minimum": 0)", "Without one, a random one."},
    {"temperature", kUpToTen, "0 is the least random."},
    {"temp", kUpToTen, "The same, but passed over, with a warning, for VibeVoice."},
    {"top_k", kTopK, "Qwen3-TTS."},
    {"top_p", kTopP, "Qwen3-TTS."},
    {"subtalker_temperature", kUpToTen, "Qwen3-TTS."},
    {"subtalker_top_k", kTopK, "Qwen3-TTS."},
    {"subtalker_top_p", kTopP, "Qwen3-TTS."},
    {"repetition_penalty", R"("type": "number", "minimum": 0.1, "maximum": 10)", "Qwen3-TTS."},
    {"max_tokens", R"("type": "integer", "minimum": 2, "maximum": 1000000000)", "Ends the speech early."},
    {"cfg_scale", kUpToTen, "VibeVoice's guidance."},
    {"cfg", kUpToTen, "The same."},
    {"steps", R"("type": "integer", "minimum": 1, "maximum": 100)", "VibeVoice's steps for each frame."},
    {"solver", R"("enum": ["sde", "ode"])", "VibeVoice."},
    {"quantize", R"("enum": ["none", "8", "4", 8, 4])", "Bits for each weight."},
    {"device", kText, "auto, cpu, cuda, cuda:N or metal."},
    {"engine", kText, "auto, torch or mlx."},
});

Error two_recordings() { return refusal("ref_audio", "The request has two recordings.", "Give one."); }

Given read_pairs(http::Fields pairs) {
  std::erase_if(pairs, [](const http::Field& pair) { return is_blank(pair.value); });
  std::optional<std::string> ref_audio = http::find_field(pairs, "ref_audio");
  if (std::erase_if(pairs, [](const http::Field& pair) { return pair.name == "ref_audio"; }) > 1) {
    throw two_recordings();
  }
  return {.fields = fields_of(pairs), .ref_audio = std::move(ref_audio)};
}

Given read_form(http::Form form) {
  Given given = read_pairs(std::move(form.fields));
  for (http::FormFile& file : form.files) {
    if (file.name != "ref_audio") {
      throw refusal(http::excerpt(file.name), fmt::format("'{}' takes no file.", http::excerpt(file.name)),
                    "Send a recording as 'ref_audio'.");
    }
    if (given.ref_audio || given.recording) throw two_recordings();
    given.recording = std::move(file.content);
  }
  return given;
}

Given read_json(nlohmann::json body) {
  if (!body.is_object()) return {Fields(std::move(body))};  // Which refuses it.
  nlohmann::json& voice = body["voice"];
  if (voice.is_object() && voice.size() == 1 && voice.contains("id")) voice = nlohmann::json(voice["id"]);
  for (nlohmann::json& value : body) {
    if (value.is_string() && is_blank(value.get_ref<const std::string&>())) value = nullptr;
  }
  nlohmann::json recording;
  recording["ref_audio"].swap(body["ref_audio"]);
  return {.fields = Fields(std::move(body)), .ref_audio = Fields(std::move(recording)).get<std::string>("ref_audio")};
}

}  // namespace

Given read_body(const http::Request& request) {
  return request.has_form() ? read_form(request.form()) : read_json(request.json());
}

Given read_query(const http::Request& request) { return read_pairs(request.query()); }

std::string option_properties() {
  std::string members;
  for (const auto& [name, schema, description] : kOptions) {
    members +=
        fmt::format(R"({}"{}": {{{}, "description": "{}"}})", members.empty() ? "" : ", ", name, schema, description);
  }
  return members;
}

std::vector<http::Parameter> option_parameters(std::vector<http::Parameter> own) {
  for (const auto& [name, schema, description] : kOptions) {
    own.push_back(
        {name, http::In::query, description, fmt::format("{{{}}}", name == std::string("voice") ? kText : schema)});
  }
  return own;
}

}  // namespace kinevox::speech
