// How trainers name the tensors of a LoRA, and where they say how to scale it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weights/source.h"

namespace kinevox {

struct LoraKey {
  enum class Role { down, up, alpha };

  std::string module;  // As the file spells it, prefixes included.
  Role role;
};

// Nothing for a tensor that is no part of a pair.
std::optional<LoraKey> parse_lora_key(std::string_view name);

// Such as "DoRA", if the tensor belongs to an adapter that is more than the product of a pair.
std::optional<std::string_view> other_adapter_kind(std::string_view name);

// With underscores for dots. That is how kohya's trainers write names, and it cannot be undone.
std::string flattened(std::string_view module);

// The flattened name, and then what is left of it as each wrapper's prefix comes off.
std::vector<std::string> spellings_of(std::string_view module);

// The factor on a pair that has no alpha tensor beside it. It comes from the PEFT settings that diffusers keeps in the
// metadata and PEFT in an adapter_config.json, or from the metadata's lora_alpha. Without those it is 1.
class LoraScaling {
 public:
  LoraScaling(const WeightSource& file, std::int64_t largest_rank);

  double of(std::string_view module, std::int64_t rank) const;

 private:
  double common_ = 1;
  std::optional<double> alpha_;                         // Of PEFT, as are the next two.
  std::vector<std::pair<std::string, double>> alphas_;  // For the modules whose names end so.
  bool stabilized_ = false;                             // rsLoRA, which divides by the rank's square root.
};

}  // namespace kinevox
