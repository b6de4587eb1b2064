#include "weights/overlay.h"

#include <utility>

namespace kinevox {
namespace {

class Overlay : public WeightSource {
 public:
  Overlay(std::shared_ptr<const WeightSource> base, std::shared_ptr<const WeightSource> top, std::string prefix)
      : base_(std::move(base)), top_(std::move(top)), prefix_(std::move(prefix)), names_(base_->names()) {
    std::erase_if(names_, [&](const std::string& name) { return is_on_top(name); });
    for (const std::string& name : top_->names()) {
      if (name.starts_with(prefix_)) names_.push_back(name);
    }
  }

  std::string file() const override { return base_->file(); }
  std::vector<std::string> names() const override { return names_; }
  std::optional<Shape> shape(const std::string& name) const override { return home_of(name).shape(name); }
  Tensor read(const std::string& name) const override { return home_of(name).read(name); }
  std::optional<std::string> metadata(const std::string& key) const override { return base_->metadata(key); }

 private:
  bool is_on_top(const std::string& name) const { return name.starts_with(prefix_) && top_->shape(name); }
  const WeightSource& home_of(const std::string& name) const { return is_on_top(name) ? *top_ : *base_; }

  std::shared_ptr<const WeightSource> base_, top_;
  std::string prefix_;
  std::vector<std::string> names_;
};

}  // namespace

std::shared_ptr<const WeightSource> overlaid(std::shared_ptr<const WeightSource> base,
                                             std::shared_ptr<const WeightSource> top, std::string prefix) {
  return std::make_shared<const Overlay>(std::move(base), std::move(top), std::move(prefix));
}

}  // namespace kinevox
