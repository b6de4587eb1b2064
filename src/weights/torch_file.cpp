#include "weights/torch_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "weights/torch_view.h"
#include "weights/zip.h"

namespace kinevox {
namespace {

using Kind = PickleValue::Kind;

constexpr std::array<std::string_view, 7> kFileGlobals = {"transformers.modeling_outputs BaseModelOutputWithPast",
                                                          "transformers.cache_utils DynamicCache",
                                                          "collections OrderedDict",
                                                          kRebuildTensor,
                                                          kBFloat16Storage,
                                                          kHalfStorage,
                                                          kFloatStorage};

// A published voice has a pickle of 10 kB, in which about 260 places are found by names of up to 50 bytes. That of
// the depth model has about 100 kB.
constexpr std::size_t kMostPickleBytes = std::size_t{256} << 10;
constexpr int kMostPlaces = 20'000;        // A value counts each time that it is referred to.
constexpr std::size_t kLongestName = 200;  // Which also bounds the depth.

class TorchFile : public WeightSource {
 public:
  explicit TorchFile(const std::filesystem::path& path)
      : file_(path.string()),
        mapped_(path),
        members_(read_zip({reinterpret_cast<const char*>(mapped_.bytes().data()), mapped_.bytes().size()}, file_)) {
    // The members share a folder, which need not be named like the file.
    const std::string_view first = members_.empty() ? "" : members_.begin()->first;
    folder_ = first.substr(0, std::min(first.find('/'), kLongestName));
    const std::optional<std::string_view> pickle = member("data.pkl");
    if (!pickle) throw bad_model_file(file_, "is damaged or is not a file from torch.save");
    if (pickle->size() > kMostPickleBytes)
      throw bad_model_file(file_, "holds far more than a voice or a small model does");
    if (member("byteorder").value_or("little") != "little") throw bad_model_file(file_, "is not little-endian");
    collect(Pickle(*pickle, kFileGlobals, file_).root(), "");
  }

  std::string file() const override { return file_; }

  std::vector<std::string> names() const override {
    std::vector<std::string> names;
    names.reserve(views_.size());
    for (const auto& [name, view] : views_) names.push_back(name);
    return names;
  }

  std::optional<Shape> shape(const std::string& name) const override {
    const auto found = views_.find(name);
    return found == views_.end() ? std::nullopt : std::optional(found->second.shape());
  }

  Tensor read(const std::string& name) const override { return views_.at(name).contiguous(); }

 private:
  std::optional<std::string_view> member(std::string_view name) const {
    const auto found = members_.find(fmt::format("{}/{}", folder_, name));
    return found == members_.end() ? std::nullopt : std::optional(found->second);
  }

  // `prefix` is the value's name with a dot after it, or empty.
  void collect(const PickleValue& value, const std::string& prefix) {
    if (++places_ > kMostPlaces || prefix.size() > kLongestName) {
      throw bad_model_file(file_, "holds far more than a voice or a small model does, or is nested too deeply");
    }
    if (value.kind == Kind::object && value.text == kRebuildTensor) {
      add(prefix.substr(0, prefix.size() - 1), *value.arguments);
    } else if (value.kind == Kind::list || value.kind == Kind::tuple) {
      for (std::size_t i = 0; i < value.items.size(); ++i) collect(*value.items[i], fmt::format("{}{}.", prefix, i));
    } else {
      for (std::size_t i = 0; i < value.items.size(); i += 2) {
        collect(*value.items[i + 1], fmt::format("{}{}.", prefix, key_of(*value.items[i])));
      }
      if (value.state != nullptr) collect(*value.state, prefix);
    }
  }

  // Names appear in messages.
  std::string key_of(const PickleValue& key) const {
    if (key.kind == Kind::integer) return std::to_string(key.integer);
    if (key.kind == Kind::text && std::ranges::all_of(key.text, [](char c) { return c >= ' ' && c <= '~'; })) {
      return std::string(key.text);
    }
    throw bad_model_file(file_, "has a key that is not a name");
  }

  void add(const std::string& name, const PickleValue& arguments) {
    const std::optional<TorchView> view = TorchView::parse(
        arguments, [&](std::string_view key) { return member(fmt::format("data/{}", key.substr(0, kLongestName))); });
    if (!view) throw bad_model_file(file_, fmt::format("is damaged (its tensor '{}' does not fit its storage)", name));
    views_.insert_or_assign(name, *view);
  }

  std::string file_;
  MappedFile mapped_;
  ZipMembers members_;
  std::string_view folder_;
  int places_ = 0;
  std::map<std::string, TorchView> views_;
};

}  // namespace

std::shared_ptr<const WeightSource> open_torch_file(const std::filesystem::path& file) {
  if (!std::filesystem::is_regular_file(file)) throw bad_model_file(file.string(), "is missing");
  return std::make_shared<TorchFile>(file);
}

}  // namespace kinevox
