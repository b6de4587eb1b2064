#include "jobs/book/piece.h"

#include <nlohmann/json.hpp>

namespace kinevox {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PieceCheck, by, problem, unchecked, heard, mismatch, words)

void to_json(Json& json, const StoredPiece& piece) {
  const SpeechResult& said = piece.said;
  json = {{"digest", piece.digest}, {"duration", said.duration},        {"truncated", said.truncated},
          {"engine", said.engine},  {"device", to_string(said.device)}, {"quantize", to_string(said.quantize)}};
  if (said.voice) json["voice"] = *said.voice;
  if (said.speaker) json["speaker"] = *said.speaker;
  if (piece.check) json["check"] = *piece.check;
}

void from_json(const Json& json, StoredPiece& piece) {
  SpeechResult& said = piece.said;
  json.at("digest").get_to(piece.digest);
  json.at("duration").get_to(said.duration);
  json.at("truncated").get_to(said.truncated);
  json.at("engine").get_to(said.engine);
  said.device = parse_device(json.at("device").get<std::string>()).value_or(kHost);
  said.quantize = parse_quantization(json.at("quantize").get<std::string>());
  if (json.contains("voice")) said.voice = json.at("voice").get<std::string>();
  if (json.contains("speaker")) said.speaker = json.at("speaker").get<std::string>();
  if (json.contains("check")) piece.check = json.at("check").get<PieceCheck>();
}

void to_json(Json& json, const TimedWord& word) { json = Json::array({word.text, word.start, word.end, word.offset}); }

void from_json(const Json& json, TimedWord& word) {
  word = {json.at(0).get<std::string>(), json.at(1).get<double>(), json.at(2).get<double>(),
          json.at(3).get<std::size_t>()};
}

}  // namespace kinevox
