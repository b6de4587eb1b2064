#include "request/speech_fields.h"

#include "request/common_fields.h"

namespace kinevox {
namespace {

// The options that travel as they are. `visit` takes each one's name and member.
void each_plain_option(auto& request, const auto& visit) {
  visit("instruct", request.instruct);
  visit("ref_text", request.ref_text);
  visit("temperature", request.sampling.temperature);
  visit("top_k", request.sampling.top_k);
  visit("top_p", request.sampling.top_p);
  visit("subtalker_temperature", request.subtalker.temperature);
  visit("subtalker_top_k", request.subtalker.top_k);
  visit("subtalker_top_p", request.subtalker.top_p);
  visit("repetition_penalty", request.repetition_penalty);
  visit("max_tokens", request.max_tokens);
  visit("cfg_scale", request.cfg_scale);
  visit("steps", request.steps);
  visit("sample_rate", request.sample_rate);
}

void each_name(auto& request, const auto& visit) {
  visit("voice", request.voice);
  visit("speaker", request.speaker);
  visit("language", request.language);
}

}  // namespace

SpeechRequest read_speech_request(Fields& fields, const PathOfUpload& path_of) {
  fields.refuse("file", "A server reads no text from a file.", "Send the text itself as 'text'.");
  SpeechRequest request{.text = fields.get<std::string>("text").value_or("")};
  read_common_fields(fields, request);
  each_name(request, [&](const char* name, std::optional<std::string>& value) { value = fields.word(name); });
  each_plain_option(request, [&]<class T>(const char* name, std::optional<T>& value) { value = fields.get<T>(name); });
  request.ref_audio = read_upload(fields, "ref_audio", path_of);
  request.normalize = fields.on_by_default("normalize");
  request.solver = fields.word("solver", parse_solver);
  request.quantize = fields.word("quantize", parse_quantization);
  request.format = fields.word("format", parse_audio_format).value_or(request.format);
  request.speed = fields.get<double>("speed").value_or(request.speed);
  return request;
}

nlohmann::ordered_json to_fields(const SpeechRequest& request, const UploadOfPath& upload_of) {
  nlohmann::ordered_json fields = common_fields("speech", request);
  const auto write = [&](const char* name, const auto& value) {
    if (value) fields[name] = *value;
  };
  fields["text"] = request.text;
  each_name(request, write);
  if (request.ref_audio) fields["ref_audio"] = upload_of(*request.ref_audio);
  each_plain_option(request, write);
  fields["normalize"] = request.normalize;
  if (request.solver) fields["solver"] = to_string(*request.solver);
  if (request.quantize) fields["quantize"] = to_string(*request.quantize);
  fields["format"] = to_string(request.format);
  fields["speed"] = request.speed;
  return fields;
}

}  // namespace kinevox
