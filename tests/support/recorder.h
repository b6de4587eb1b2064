#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "tensor/ops.h"
#include "weights/safetensors.h"

namespace kinevox {

// Notes what is read. Shapes are checked against the real header, but a matrix comes with only its first row, which
// spares laying out gigabytes of zeros. It comes `whole` for a model that runs as it is built.
class Recorder : public WeightSource {
 public:
  explicit Recorder(const std::filesystem::path& file, bool whole = false)
      : source_(open_safetensors(file)), whole_(whole) {
    for (const std::string& name : source_->names()) unread_.insert(name);
  }

  std::string file() const override { return source_->file(); }
  std::vector<std::string> names() const override { return source_->names(); }
  std::optional<Shape> shape(const std::string& name) const override { return source_->shape(name); }

  Tensor read(const std::string& name) const override {
    unread_.erase(name);
    const Tensor tensor = source_->read(name);
    return !whole_ && tensor.shape().size() == 2 ? slice(tensor, 0, 0, 1) : tensor;
  }

  const std::set<std::string>& unread() const { return unread_; }

 private:
  std::shared_ptr<const WeightSource> source_;
  bool whole_;
  mutable std::set<std::string> unread_;
};

}  // namespace kinevox
