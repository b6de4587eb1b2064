// The generated text encoders. tests/reference/ltx_text.py holds upstream's results for the tiny ones.
#pragma once

#include <gmock/gmock.h>

#include <map>
#include <set>

#include "models/gemma/packed.h"
#include "support/parity.h"
#include "support/scratch.h"
#include "tensor/ops.h"
#include "weights/safetensors.h"

namespace kinevox::gemma {

// A file as a test has saved it anew, which notes what is read of it.
struct Resaved : WeightSource {
  explicit Resaved(const std::filesystem::path& path) : original(open_safetensors(path)) {
    for (const std::string& name : original->names()) old_names[name] = name;
  }

  std::string file() const override { return original->file(); }
  std::optional<std::string> metadata(const std::string& key) const override {
    return new_metadata.contains(key) ? new_metadata.at(key) : original->metadata(key);
  }
  std::vector<std::string> names() const override {
    std::vector<std::string> names;
    names.reserve(old_names.size());
    for (const auto& entry : old_names) names.push_back(entry.first);
    return names;
  }
  std::optional<Shape> shape(const std::string& name) const override {
    return old_names.contains(name) ? original->shape(old_names.at(name)) : std::nullopt;
  }
  Tensor read(const std::string& name) const override {
    seen.insert(name);
    const Tensor tensor = original->read(old_names.at(name));
    return thin && tensor.shape().size() == 2 ? slice(tensor, 0, 0, 1) : tensor;
  }

  void rename(const std::string& old_prefix, const std::string& new_prefix) {
    for (const std::string& name : names()) {
      if (!name.starts_with(old_prefix)) continue;
      old_names[new_prefix + name.substr(old_prefix.size())] = old_names.at(name);
      old_names.erase(name);
    }
  }

  void replace_in_metadata(const std::string& key, const std::string& from, const std::string& to) {
    std::string text = metadata(key).value_or("");
    new_metadata[key] = text.replace(text.find(from), from.size(), to);
  }

  // The first words of the names that hold `part` and have not been read.
  std::set<std::string> unread(const std::string& part = "") const {
    std::set<std::string> groups;
    for (const std::string& name : names()) {
      if (name.find(part) != name.npos && !seen.contains(name)) groups.insert(name.substr(0, name.find('.')));
    }
    return groups;
  }

  std::shared_ptr<const WeightSource> original;
  std::map<std::string, std::string> old_names;  // By the new.
  std::map<std::string, std::optional<std::string>> new_metadata;
  bool thin = false;  // A matrix comes with only its first row, which spares laying out gigabytes of zeros.
  mutable std::set<std::string> seen;
};

// The Gemma of the generated `model`, such as "ltx-2.3" or "hollow/ltx-2.5".
struct TestGemma {
  explicit TestGemma(const std::string& model)
      : is_packed(model.ends_with("2.5")),
        folder(test_model(model) / (is_packed ? "text_encoders" : "gemma-3-12b-it-qat-q4_0-unquantized")),
        file(std::make_shared<Resaved>(
            folder / (is_packed ? "gemma4-12b-with-proj-ltx-2.5-bf16.safetensors" : "model.safetensors"))) {}

  Weights weights(Device device = kHost) const { return {file, device}; }
  EncoderConfig config() const {
    return is_packed ? packed_config(weights()) : parse_config(Config::load(folder / "config.json"));
  }

  bool is_packed;
  std::filesystem::path folder;
  std::shared_ptr<Resaved> file;
};

// Upstream computed in float32, with the prompt padded on the left to 1024 tokens.
class TextParity : public testing::TestWithParam<std::tuple<Device, std::string>> {
 protected:
  Device device = std::get<0>(GetParam());
  std::string model = "ltx-" + std::get<1>(GetParam());
  Fixture reference{"ltx/text-" + std::get<1>(GetParam()), device};
  std::vector<int> ids = to_ints(reference["short.ids"]);
};

inline auto devices_and_versions() {
  return testing::Combine(testing::ValuesIn(available_devices()), testing::Values("2.3", "2.5"));
}

}  // namespace kinevox::gemma
