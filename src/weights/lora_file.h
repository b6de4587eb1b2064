// A LoRA, as a trainer saved it, matched with the linear layers of a model. Only headers are read.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "weights/source.h"

namespace kinevox {

// A linear layer that a LoRA may change.
struct LoraTarget {
  std::string layer;                 // Its full name in the checkpoint.
  std::vector<std::string> aliases;  // What trainers call it, without their prefixes.
  std::int64_t out = 0, in = 0;
};

class LoraFile {
 public:
  // Adds scale · up · down to a layer's weight.
  struct Pair {
    std::string down, up;  // The names of [rank, in] and [out, rank].
    std::int64_t out = 0, rank = 0, in = 0;
    float scale = 1;

    // With zeros up to a multiple of 8, since a GPU's tensor cores are slow on rows that are not aligned.
    std::int64_t padded_rank() const { return (rank + 7) / 8 * 8; }
    std::int64_t values() const { return padded_rank() * (in + out); }
  };

  // It is an invalid_request error, of `field`, if nothing matches, if a pair has a half missing or the wrong shape, or
  // if the file is another kind of adapter, such as DoRA. Errors call the file `name`.
  LoraFile(std::shared_ptr<const WeightSource> source, const std::vector<LoraTarget>& targets, const std::string& name,
           const std::string& field);

  const WeightSource& source() const { return *source_; }
  const std::map<std::string, Pair>& pairs() const { return pairs_; }  // By LoraTarget::layer.

  int tensors() const { return tensors_; }
  int matched() const { return matched_; }  // The others belong to layers that are not targets, and have no effect.

  // What it takes in a LoraStack, in values of the compute type.
  std::int64_t values() const;

 private:
  std::shared_ptr<const WeightSource> source_;
  std::map<std::string, Pair> pairs_;
  int tensors_ = 0, matched_ = 0;
};

}  // namespace kinevox
