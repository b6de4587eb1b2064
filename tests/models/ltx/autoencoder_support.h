// What the tests of the video and audio autoencoders share.
#pragma once

#include <gmock/gmock.h>

#include <map>
#include <set>

#include "support/parity.h"
#include "tensor/ops.h"
#include "weights/safetensors.h"
#include "weights/weights.h"

namespace kinevox::ltx {

struct AutoencoderFiles {
  std::filesystem::path video, audio, upscaler;
};

// `kind` is "" for the tiny models, or "hollow/".
inline AutoencoderFiles autoencoder_files(const std::string& version, const std::string& kind = "") {
  const std::filesystem::path folder = test_model(kind + "ltx-" + version);
  if (version == "2.3") {
    const std::filesystem::path whole = folder / "ltx-2.3-22b-distilled-1.1.safetensors";
    return {whole, whole, folder / "ltx-2.3-spatial-upscaler-x2-1.1.safetensors"};
  }
  return {folder / "vae/ltx-2.5-video-vae-conv-bf16.safetensors", folder / "vae/ltx-2.5-audio-vae-bf16.safetensors",
          folder / "latent_upscale_models/ltx-2.5-latent-spatial-upscaler-x2-bf16-1.0.safetensors"};
}

// A file that a test may alter, and that notes what is read of it.
struct EditedFile : WeightSource {
  explicit EditedFile(const std::filesystem::path& path)
      : original(open_safetensors(path)), config(original->metadata("config")) {
    for (const std::string& name : original->names()) shapes[name] = original->shape(name).value();
  }

  std::string file() const override { return "edited.safetensors"; }
  std::optional<std::string> metadata(const std::string& key) const override {
    return key == "config" ? config : std::nullopt;
  }
  std::vector<std::string> names() const override {
    std::vector<std::string> names;
    names.reserve(shapes.size());
    for (const auto& entry : shapes) names.push_back(entry.first);
    return names;
  }
  std::optional<Shape> shape(const std::string& name) const override {
    return shapes.contains(name) ? std::optional(shapes.at(name)) : std::nullopt;
  }
  Tensor read(const std::string& name) const override {
    seen.insert(name);
    const Tensor tensor = original->read(name);
    const bool is_large = tensor.shape().size() > 3 || (tensor.shape().size() == 3 && name.find(".convs") != name.npos);
    return thin && is_large ? slice(tensor, 1, 0, 1) : tensor;
  }

  void replace_in_config(const std::string& from, const std::string& to) {
    std::string text = config.value_or("");
    config = text.replace(text.find(from), from.size(), to);
  }

  void remove(const std::string& prefix) {
    std::erase_if(shapes, [&](const auto& entry) { return entry.first.starts_with(prefix); });
  }

  std::set<std::string> unread(const std::string& prefix) const {
    std::set<std::string> names;
    for (const auto& entry : shapes) {
      if (entry.first.starts_with(prefix) && !seen.contains(entry.first)) names.insert(entry.first);
    }
    return names;
  }

  std::shared_ptr<const WeightSource> original;
  std::optional<std::string> config;
  std::map<std::string, Shape> shapes;
  bool thin = false;  // Convolutions come with one input, which spares laying out gigabytes of zeros.
  mutable std::set<std::string> seen;
};

// The message of the bad_model error that `load` throws.
template <class Load>
std::string refusal_of(const Load& load) {
  try {
    load();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::bad_model);
    return error.what();
  }
  return "(it loaded)";
}

// A tiny model, and tests/reference/ltx_autoencoders.py's results for it.
class AutoencoderParity : public testing::TestWithParam<std::tuple<Device, std::string>> {
 protected:
  Weights open(const std::filesystem::path& file) const { return {open_safetensors(file), device}; }
  Tensor reference(const std::string& key) const {
    return cast(Fixture("ltx/autoencoders-" + version, device)[key], DType::f32);
  }

  Device device = std::get<0>(GetParam());
  std::string version = std::get<1>(GetParam());
  AutoencoderFiles files = autoencoder_files(version);
};

inline auto devices_and_versions() {
  return testing::Combine(testing::ValuesIn(available_devices()), testing::Values("2.3", "2.5"));
}

}  // namespace kinevox::ltx
