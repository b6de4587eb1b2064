// Getting a good piece for one line.
#pragma once

#include <functional>
#include <string>

#include "jobs/book/piece_store.h"

namespace kinevox {

struct TakeRecipe {
  std::string key;
  int most_takes = 1;
  std::function<SpeechResult(int take, int output)> say;
  std::string checker;  // For PieceCheck::by. Empty if nothing is to be checked.
  std::function<Verdict(const std::filesystem::path& audio)> check;
};

struct ChosenTake {
  StoredPiece piece;    // With no check but the recipe's.
  std::string problem;  // If even this, the best take, has one.
  int takes = 0;        // That were looked at,
  int made = 0;         // and of those, that were not in the store.
};

// The first take that is good, or else the one that came nearest. Every take and check is stored, so asking again costs
// no work and gives the same answer.
ChosenTake choose_take(const PieceStore& store, const TakeRecipe& recipe);

}  // namespace kinevox
