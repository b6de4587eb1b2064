// One take of one line, as the store keeps it.
#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "request/speech.h"
#include "request/transcription.h"

namespace kinevox {

struct PieceCheck {
  std::string by;         // A digest of the listener and of all that it was told. Another's check does not count.
  std::string problem;    // For a person. Empty if the piece passed.
  std::string unchecked;  // As in Verdict, as are the rest.
  std::string heard;
  double mismatch = 0;
  std::vector<TimedWord> words;
};

struct StoredPiece {
  std::filesystem::path file;  // FLAC.
  std::string digest;          // Of the file.
  SpeechResult said;           // With neither the model's name nor any costs.
  std::optional<PieceCheck> check;
};

// All but `file`. Reading throws nlohmann's exceptions for what was not written here.
void to_json(nlohmann::json& json, const StoredPiece& piece);
void from_json(const nlohmann::json& json, StoredPiece& piece);

void to_json(nlohmann::json& json, const TimedWord& word);
void from_json(const nlohmann::json& json, TimedWord& word);

}  // namespace kinevox
