#include "weights/gguf.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "base/wording.h"
#include "tensor/ops.h"

namespace kinevox {
namespace {

bool stays_packed(const std::string& name, const GgufFile::Entry& entry) {
  return entry.layout->is_quantized() && name.ends_with(".weight") && entry.shape.size() == 2 &&
         entry.shape[1] % entry.layout->values == 0;
}

class Gguf : public WeightSource {
 public:
  Gguf(std::shared_ptr<const GgufFile> file, const std::function<std::string(const std::string&)>& rename)
      : file_(std::move(file)) {
    for (const auto& [stored, entry] : file_->tensors()) {
      const std::string name = rename(stored);
      if (name.empty()) continue;
      const bool packed = stays_packed(name, entry);
      add(name, {&entry, entry.shape, /*as_blocks=*/false, /*listed=*/!packed});
      if (!packed) continue;
      const Shape blocks = {entry.shape[0], entry.shape[1] / entry.layout->values, entry.layout->bytes};
      add(name + std::string(kGgufBlocks), {&entry, blocks, /*as_blocks=*/true, /*listed=*/true});
    }
  }

  std::string file() const override { return file_->name(); }

  std::vector<std::string> names() const override {
    std::vector<std::string> names;
    for (const auto& [name, view] : views_) {
      if (view.listed) names.push_back(name);
    }
    return names;
  }

  std::optional<Shape> shape(const std::string& name) const override {
    const auto found = views_.find(name);
    return found == views_.end() ? std::nullopt : std::optional(found->second.shape);
  }

  Tensor read(const std::string& name) const override {
    const View& view = views_.at(name);
    const std::span<const std::byte> bytes = view.entry->bytes;
    const GgufLayout& layout = *view.entry->layout;
    const std::shared_ptr<const void> mapped(bytes.data(),
                                             [file = file_->mapping(), bytes](const void*) { file->release(bytes); });
    if (view.as_blocks) return borrow(mapped.get(), DType::u8, view.shape, mapped);
    if (layout.is_quantized()) {
      const Tensor blocks =
          borrow(mapped.get(), DType::u8, {std::ssize(bytes) / layout.bytes, 1, layout.bytes}, mapped);
      return reshape(from_gguf({blocks}, DType::f32, kHost), view.shape);
    }
    const DType dtype = layout.type == GgufType::f32   ? DType::f32
                        : layout.type == GgufType::f16 ? DType::f16
                                                       : DType::bf16;
    return borrow(mapped.get(), dtype, view.shape, mapped);
  }

  std::optional<std::string> metadata(const std::string& key) const override {
    return key == kGgufMainType ? std::string(file_->main_type()) : file_->text(key);
  }

 private:
  struct View {
    const GgufFile::Entry* entry;
    Shape shape;
    bool as_blocks, listed;
  };

  void add(const std::string& name, View view) {
    if (views_.emplace(name, std::move(view)).second) return;
    throw bad_model_file(file_->name(), fmt::format("holds {} twice", printable(name)));
  }

  std::shared_ptr<const GgufFile> file_;
  std::map<std::string, View> views_;
};

}  // namespace

std::shared_ptr<const WeightSource> gguf_source(std::shared_ptr<const GgufFile> file,
                                                const std::function<std::string(const std::string&)>& rename) {
  return std::make_shared<const Gguf>(std::move(file), rename);
}

std::optional<GgufMatrix> gguf_matrix(const Weights& layer, std::int64_t out, std::int64_t in) {
  const std::string name = "weight" + std::string(kGgufBlocks);
  if (!layer.has(name)) return std::nullopt;
  const Tensor blocks = layer.source().read((layer / name).name());
  const Shape shape = blocks.shape();
  const GgufLayout* layout = shape.size() == 3 && blocks.dtype() == DType::u8 ? gguf_layout_of(shape[2]) : nullptr;
  if (layout == nullptr || shape[0] != out || shape[1] * layout->values != in) {
    throw layer.unfit(
        "weight", fmt::format("in another shape than [{}, {}], so it belongs to another model or variant", out, in));
  }
  return GgufMatrix{blocks};
}

}  // namespace kinevox
