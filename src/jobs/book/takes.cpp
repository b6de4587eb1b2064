#include "jobs/book/takes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <limits>
#include <utility>

namespace kinevox {
namespace {

PieceCheck check_of(Verdict verdict, const std::string& checker) {
  std::vector<std::string> faults;
  faults.reserve(verdict.faults.size());
  for (const SpeechFault& fault : verdict.faults) faults.push_back(describe(fault));
  return {.by = checker,
          .problem = verdict.passed() ? "" : fmt::format("The voice {}.", fmt::join(faults, ", and ")),
          .unchecked = std::move(verdict.unchecked),
          .heard = std::move(verdict.heard),
          .mismatch = verdict.mismatch,
          .words = std::move(verdict.words)};
}

std::string problem_of(const StoredPiece& piece) {
  if (piece.said.truncated) return "The voice did not stop, and was cut off.";
  return piece.check ? piece.check->problem : "";
}

// Of a piece that has a problem.
double badness(const StoredPiece& piece) {
  return piece.check ? piece.check->mismatch : std::numeric_limits<double>::infinity();
}

}  // namespace

ChosenTake choose_take(const PieceStore& store, const TakeRecipe& recipe) {
  ChosenTake chosen;
  bool any = false;
  for (int take = 0; take < recipe.most_takes; ++take) {
    std::optional<StoredPiece> piece = store.find(recipe.key, take);
    ++chosen.takes;
    if (!piece) {
      try {
        piece = store.add(recipe.key, take, [&](int output) { return recipe.say(take, output); });
      } catch (const Error& error) {
        // The model gave up with this seed, and may not with the next.
        const bool hopeless = !any && take + 1 == recipe.most_takes;
        if (hopeless || error.code() != ErrorCode::generation_failed) throw;
        continue;
      }
      ++chosen.made;
    }
    if (piece->check && piece->check->by != recipe.checker) piece->check.reset();
    if (!piece->check && !recipe.checker.empty() && !piece->said.truncated) {
      piece->check = check_of(recipe.check(piece->file), recipe.checker);
      store.update(*piece);
    }
    std::string problem = problem_of(*piece);
    if (!std::exchange(any, true) || problem.empty() || badness(*piece) < badness(chosen.piece)) {
      chosen.piece = *std::move(piece);
      chosen.problem = std::move(problem);
    }
    if (chosen.problem.empty()) break;
  }
  return chosen;
}

}  // namespace kinevox
