// The heart of byte-pair encoding: a ranked list of the pairs of tokens that join into one.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace kinevox {

class Merges {
 public:
  struct Rule {
    int left, right;
    int id;  // Of the two joined.
  };

  Merges() = default;

  // In the order of their rank, the best first.
  explicit Merges(std::span<const Rule> rules);

  // Joins the neighbours of the best rank, leftmost first, until none are left to join, and appends the result to
  // `ids`.
  void apply(std::span<const int> tokens, std::vector<int>& ids) const;

 private:
  struct Merge {
    std::uint64_t parts;  // The two ids.
    int rank;
    int id;
  };

  std::vector<Merge> merges_;  // Sorted by their parts.
};

}  // namespace kinevox
