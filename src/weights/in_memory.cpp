#include "weights/in_memory.h"

#include <utility>

namespace kinevox {
namespace {

class InMemory : public WeightSource {
 public:
  InMemory(std::string file, std::map<std::string, Tensor> tensors)
      : file_(std::move(file)), tensors_(std::move(tensors)) {}

  std::string file() const override { return file_; }

  std::vector<std::string> names() const override {
    std::vector<std::string> names;
    names.reserve(tensors_.size());
    for (const auto& [name, tensor] : tensors_) names.push_back(name);
    return names;
  }

  std::optional<Shape> shape(const std::string& name) const override {
    const auto found = tensors_.find(name);
    return found == tensors_.end() ? std::nullopt : std::optional(found->second.shape());
  }

  Tensor read(const std::string& name) const override { return tensors_.at(name); }

 private:
  std::string file_;
  std::map<std::string, Tensor> tensors_;
};

}  // namespace

std::shared_ptr<const WeightSource> in_memory(std::string file, std::map<std::string, Tensor> tensors) {
  return std::make_shared<InMemory>(std::move(file), std::move(tensors));
}

}  // namespace kinevox
