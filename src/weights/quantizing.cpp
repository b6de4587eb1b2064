#include "weights/quantizing.h"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "request/device_traits.h"
#include "tensor/fp8.h"
#include "tensor/upload.h"

namespace kinevox {
namespace {

// Of the layers that go to a GPU together to be rounded. Two such batches are there at once.
constexpr std::int64_t kLeastBatchValues = 48 << 20;

class Quantizing : public WeightSource {
 public:
  Quantizing(const Weights& root, const std::string& place, VideoQuantization quantization)
      : root_(root),
        file_(&root.source()),
        place_((root / place).name()),
        names_(file_->names()),
        bits_(quantization == VideoQuantization::fp8         ? 0
              : quantization == VideoQuantization::four_bits ? 4
                                                             : 8),
        rounder_(traits_of(root.device()).unified_memory ? kHost : root.device()) {
    for (const std::string& name : (root / place).full_names()) {
      if (name.ends_with(".weight")) add(name.substr(0, name.rfind('.')), file_->shape(name).value());
    }
    // A layer's parts are neighbours, so reading in this order rounds it once.
    std::erase_if(names_, [&](const std::string& name) { return parts_.contains(name); });
    for (const auto& [name, part] : parts_) names_.push_back(name);
  }

  std::string file() const override { return file_->file(); }
  std::optional<std::string> metadata(const std::string& key) const override { return file_->metadata(key); }
  std::vector<std::string> names() const override { return names_; }

  std::optional<Shape> shape(const std::string& name) const override {
    const auto found = parts_.find(name);
    return found == parts_.end() ? file_->shape(name) : found->second.shape;
  }

  Tensor read(const std::string& name) const override {
    const auto found = parts_.find(name);
    if (found == parts_.end()) return file_->read(name);
    if (!unread_.contains(name)) {
      unread_.clear();
      if (bits_ == 0 && rounder_ != kHost) {
        round_block_of(name);
      } else {
        round(found->second.layer);
      }
    }
    return std::move(unread_.extract(name).mapped());
  }

 private:
  struct Part {
    std::string layer;
    Shape shape;
  };

  void add(const std::string& layer, const Shape& shape) {
    if (shape.size() != 2 || file_->shape(layer + ".scales") || file_->shape(layer + ".weight_scale")) return;
    if (bits_ == 0) {
      parts_[layer + ".weight"] = {layer, shape};
      parts_[layer + ".weight_scale"] = {layer, {shape[0]}};
    } else if (shape[1] % Quantized::kGroupSize == 0) {
      parts_[layer + ".weight"] = {layer, {shape[0], shape[1] * bits_ / 32}};
      parts_[layer + ".scales"] = parts_[layer + ".biases"] = {layer, {shape[0], shape[1] / Quantized::kGroupSize}};
    }
  }

  Tensor dense(const std::string& layer) const {
    const std::string name = layer + ".weight";
    return root_.stored(name, file_->shape(name).value());
  }

  void keep(const std::string& layer, const Fp8& rounded) const {
    unread_.insert({{layer + ".weight", rounded.codes}, {layer + ".weight_scale", rounded.scales}});
  }

  void round(const std::string& layer) const {
    if (bits_ == 0) return keep(layer, to_fp8(dense(layer)));
    const Quantized packed = quantize(dense(layer), bits_);
    unread_ = {
        {layer + ".weight", packed.codes}, {layer + ".scales", packed.scales}, {layer + ".biases", packed.biases}};
  }

  // The layers of the block that holds `name`, in batches.
  std::vector<std::vector<std::string>> batches_around(const std::string& name) const {
    const std::string block = name.substr(0, name.find('.', place_.size() + 1) + 1);
    std::vector<std::vector<std::string>> batches;
    std::int64_t values = kLeastBatchValues;
    for (auto at = parts_.lower_bound(block); at != parts_.end() && at->first.starts_with(block); ++at) {
      if (!at->first.ends_with(".weight")) continue;
      if (values >= kLeastBatchValues) {
        batches.emplace_back();
        values = 0;
      }
      batches.back().push_back(at->second.layer);
      values += at->second.shape[0] * at->second.shape[1];
    }
    return batches;
  }

  // A GPU is given whole blocks. It rounds each batch while the next crosses the bus.
  void round_block_of(const std::string& name) const {
    const std::vector<std::vector<std::string>> batches = batches_around(name);
    std::deque<Upload> uploads;
    for (std::size_t index = 0, sent = 0; index < batches.size(); ++index) {
      for (; sent < std::min(index + 2, batches.size()); ++sent) {
        std::vector<Tensor> layers;
        layers.reserve(batches[sent].size());
        for (const std::string& layer : batches[sent]) layers.push_back(dense(layer));
        uploads.emplace_back(std::move(layers), rounder_);
      }
      const std::vector<Tensor> arrived = uploads.front().wait();
      uploads.pop_front();
      for (std::size_t i = 0; i < arrived.size(); ++i) keep(batches[index][i], to_fp8(arrived[i]));
    }
  }

  Weights root_;
  const WeightSource* file_;  // That of root_.
  std::string place_;
  std::vector<std::string> names_;
  int bits_;        // Of the packing, or 0 for fp8.
  Device rounder_;  // For fp8.
  std::map<std::string, Part> parts_;
  mutable std::map<std::string, Tensor> unread_;  // The rest of the layer or block that was rounded last.
};

}  // namespace

Weights quantizing(const Weights& file, const std::string& place, VideoQuantization quantization) {
  if (quantization == VideoQuantization::none) return file;
  return file.with(std::make_shared<const Quantizing>(file, place, quantization)).as_stored();
}

}  // namespace kinevox
