#include "weights/lora_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "weights/lora_keys.h"

namespace kinevox {
namespace {

constexpr std::string_view kDownloadAgain = "Download or export it again.";
constexpr std::string_view kUseAnother = "Use a LoRA that was trained for this model.";

// What a file has for one layer.
struct Module {
  const LoraTarget* target = nullptr;
  std::string name;
  std::array<std::string, 3> tensors;  // By LoraKey::Role. Empty where there is none.
};

class Matcher {
 public:
  Matcher(const WeightSource& file, const std::vector<LoraTarget>& targets, std::string name, std::string field)
      : file_(file), name_(std::move(name)), field_(std::move(field)) {
    for (const LoraTarget& target : targets) {
      for (const std::string& alias : target.aliases) targets_.emplace(flattened(alias), &target);
    }
  }

  Error refusal(std::string_view problem, std::string_view remedy) const {
    return Error({.code = ErrorCode::invalid_request,
                  .field = field_,
                  .cause = fmt::format("{} {}.", name_, problem),
                  .remedy = std::string(remedy)});
  }

  // By layer.
  std::map<std::string, Module> modules() const {
    std::map<std::string, Module> found;
    for (const std::string& tensor : file_.names()) {
      if (const auto kind = other_adapter_kind(tensor)) {
        throw refusal(fmt::format("is an adapter of the kind {}, which is not supported", *kind),
                      "Use a plain LoRA, or extract one from a model with this adapter merged in.");
      }
      const std::optional<LoraKey> key = parse_lora_key(tensor);
      const LoraTarget* target = key ? target_of(key->module) : nullptr;
      if (target == nullptr) continue;
      Module& module = found.try_emplace(target->layer, Module{target, key->module}).first->second;
      std::string& place = module.tensors[static_cast<int>(key->role)];
      if (!place.empty()) {
        throw refusal(fmt::format("has both {} and {} for one layer", printable(place), printable(tensor)),
                      "Export one adapter to a file.");
      }
      place = tensor;
    }
    return found;
  }

  // At a scale of 1.
  LoraFile::Pair pair_of(const Module& module) const {
    const auto& [down, up, alpha] = module.tensors;
    if (down.empty() || up.empty()) {
      throw refusal(fmt::format("lacks the {} matrix of {}", down.empty() ? "down (A)" : "up (B)", module.name),
                    kDownloadAgain);
    }
    const Shape a = file_.shape(down).value(), b = file_.shape(up).value();
    const std::int64_t out = module.target->out, in = module.target->in;
    if (a.size() != 2 || a[0] < 1 || a[1] != in || b != Shape{out, a[0]}) {
      throw refusal(
          fmt::format("has matrices of [{}] and [{}] for {}, where this model needs [rank, {}] and [{}, rank]",
                      fmt::join(a, ", "), fmt::join(b, ", "), module.name, in, out),
          kUseAnother);
    }
    for (const std::string& name : {down, up}) {
      if (const DType type = read(name).dtype(); type != DType::f32 && type != DType::bf16 && type != DType::f16) {
        throw refusal(fmt::format("holds {} as integers", printable(name)), "Use a LoRA that is not quantised.");
      }
    }
    return {.down = down, .up = up, .out = out, .rank = a[0], .in = in};
  }

  double alpha_in(const std::string& tensor) const {
    const std::vector<float> values = to_floats(cast(read(tensor), DType::f32));
    if (values.size() != 1 || !std::isfinite(values[0])) {
      throw refusal(fmt::format("has a {} that is not one number", printable(tensor)), kDownloadAgain);
    }
    return values[0];
  }

 private:
  const LoraTarget* target_of(std::string_view module) const {
    for (const std::string& spelling : spellings_of(module)) {
      if (const auto found = targets_.find(spelling); found != targets_.end()) return found->second;
    }
    return nullptr;
  }

  // Mapping a tensor reads none of it.
  Tensor read(const std::string& tensor) const {
    try {
      return file_.read(tensor);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::bad_model) throw;
      throw refusal(fmt::format("holds {} in a type that is not supported, such as FP8", printable(tensor)),
                    "Use a LoRA in BF16, F16 or F32.");
    }
  }

  const WeightSource& file_;
  std::string name_, field_;
  std::map<std::string, const LoraTarget*> targets_;  // By flattened alias.
};

}  // namespace

LoraFile::LoraFile(std::shared_ptr<const WeightSource> source, const std::vector<LoraTarget>& targets,
                   const std::string& name, const std::string& field)
    : source_(std::move(source)) {
  const Matcher matcher(*source_, targets, name, field);
  const std::vector<std::string> names = source_->names();
  const std::map<std::string, Module> modules = matcher.modules();
  if (modules.empty()) {
    const std::string example = names.empty() ? "" : fmt::format(", such as {},", printable(names.front()));
    throw matcher.refusal(fmt::format("has {} tensors{} and none matches a layer of this model", names.size(), example),
                          kUseAnother);
  }
  tensors_ = static_cast<int>(names.size());

  std::int64_t largest_rank = 0;
  for (const auto& [layer, module] : modules) {
    largest_rank = std::max(largest_rank, (pairs_[layer] = matcher.pair_of(module)).rank);
  }
  const LoraScaling scaling(*source_, largest_rank);
  for (const auto& [layer, module] : modules) {
    Pair& pair = pairs_.at(layer);
    const std::string& alpha = module.tensors[static_cast<int>(LoraKey::Role::alpha)];
    pair.scale = alpha.empty() ? scaling.of(module.name, pair.rank) : matcher.alpha_in(alpha) / pair.rank;
    matched_ += alpha.empty() ? 2 : 3;
  }
}

std::int64_t LoraFile::values() const {
  std::int64_t count = 0;
  for (const auto& [layer, pair] : pairs_) count += pair.values();
  return count;
}

}  // namespace kinevox
