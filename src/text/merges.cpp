#include "text/merges.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

namespace kinevox {
namespace {

std::uint64_t pair_key(int left, int right) {
  return static_cast<std::uint64_t>(left) << 32 | static_cast<std::uint32_t>(right);
}

}  // namespace

Merges::Merges(std::span<const Rule> rules) {
  merges_.reserve(rules.size());
  for (const Rule& rule : rules) {
    merges_.push_back(
        {.parts = pair_key(rule.left, rule.right), .rank = static_cast<int>(merges_.size()), .id = rule.id});
  }
  std::ranges::sort(merges_, {}, &Merge::parts);
}

// The parts form a linked list and the possible merges wait in a heap, so n tokens cost n log n.
void Merges::apply(std::span<const int> tokens, std::vector<int>& ids) const {
  constexpr int kAbsorbed = -1;
  struct Part {
    int id, previous, next;
  };
  const int size = static_cast<int>(tokens.size());
  std::vector<Part> parts(size);
  for (int i = 0; i < size; ++i) parts[i] = {tokens[i], i - 1, i + 1};

  const auto merge_at = [&](int left) -> const Merge* {
    if (left < 0 || parts[left].id == kAbsorbed || parts[left].next == size) return nullptr;
    const std::uint64_t key = pair_key(parts[left].id, parts[parts[left].next].id);
    const auto found = std::ranges::lower_bound(merges_, key, {}, &Merge::parts);
    return found != merges_.end() && found->parts == key ? &*found : nullptr;
  };
  using Candidate = std::pair<int, int>;  // The rank, and the left part.
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
  const auto consider = [&](int left) {
    if (const Merge* merge = merge_at(left)) candidates.emplace(merge->rank, left);
  };

  for (int i = 0; i < size; ++i) consider(i);
  while (!candidates.empty()) {
    const auto [rank, left] = candidates.top();
    candidates.pop();
    const Merge* merge = merge_at(left);
    if (merge == nullptr || merge->rank != rank) continue;  // One of the two has changed since.
    Part& right = parts[parts[left].next];
    parts[left].id = merge->id;
    parts[left].next = right.next;
    right.id = kAbsorbed;
    if (right.next < size) parts[right.next].previous = left;
    consider(parts[left].previous);
    consider(left);
  }
  for (int i = 0; i < size; i = parts[i].next) ids.push_back(parts[i].id);
}

}  // namespace kinevox
