#include "pipelines/ltx/repack.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <utility>

#include "base/config.h"
#include "base/files.h"
#include "tensor/ops.h"
#include "weights/safetensors.h"

namespace kinevox::ltx {
namespace {

namespace fs = std::filesystem;

struct Rename {
  std::string_view repacked, official;
};

// A name starts with its component's. The first of these that fits replaces the start.
constexpr std::array<Rename, 16> kStarts = {{
    {"transformer.", "model.diffusion_model."},
    {"connector.text_embedding_projection.", "text_embedding_projection."},
    {"connector.", "model.diffusion_model."},
    {"vae_decoder.per_channel_statistics.mean", "vae.per_channel_statistics.mean-of-means"},
    {"vae_decoder.per_channel_statistics.std", "vae.per_channel_statistics.std-of-means"},
    {"vae_decoder.", "vae.decoder."},
    {"vae_encoder.per_channel_statistics._mean_of_means", "vae.per_channel_statistics.mean-of-means"},
    {"vae_encoder.per_channel_statistics._std_of_means", "vae.per_channel_statistics.std-of-means"},
    {"vae_encoder.", "vae.encoder."},
    {"audio_vae.per_channel_statistics._mean_of_means", "audio_vae.per_channel_statistics.mean-of-means"},
    {"audio_vae.per_channel_statistics._std_of_means", "audio_vae.per_channel_statistics.std-of-means"},
    {"audio_vae.", "audio_vae."},
    {"vocoder.bwe_generator.", "vocoder.bwe_generator."},
    {"vocoder.mel_stft.", "vocoder.mel_stft."},
    {"vocoder.", "vocoder.vocoder."},
    {"spatial_upscaler_x2_v1_1.", ""},
}};

// Only in the transformer. The connectors have the same layers, under their official names.
constexpr std::array<Rename, 5> kLayers = {{{".to_out.", ".to_out.0."},
                                            {"ff.proj_in.", "ff.net.0.proj."},
                                            {"ff.proj_out.", "ff.net.2."},
                                            {".linear1.", ".linear_1."},
                                            {".linear2.", ".linear_2."}}};

std::string official_name(std::string name) {
  if (name.starts_with("transformer.")) {
    for (const auto& [repacked, official] : kLayers) {
      if (const std::size_t at = name.find(repacked); at != name.npos) name.replace(at, repacked.size(), official);
    }
  }
  const auto* start = std::ranges::find_if(kStarts, [&](const Rename& r) { return name.starts_with(r.repacked); });
  return name.replace(0, start->repacked.size(), start->official);
}

// For `permute`. Every tensor of more than two axes is a convolution's weight, a filter or a Fourier basis, and is
// stored as [out, taps..., in]. PyTorch has [out, in, taps...], and [in, out, taps] for the vocoder's transposed ones.
std::vector<std::int64_t> official_axes(const std::string& name, std::size_t rank) {
  if (rank == 3 && name.find(".ups.") != name.npos) return {2, 0, 1};
  std::vector<std::int64_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  if (rank > 2) std::rotate(axes.begin() + 1, axes.end() - 1, axes.end());
  return axes;
}

class Repack : public WeightSource {
 public:
  Repack(std::string name, std::optional<std::string> config) : name_(std::move(name)), config_(std::move(config)) {}

  void add(const fs::path& file, const std::string& component) {
    const std::shared_ptr<const WeightSource> source = open_safetensors(file);
    for (const std::string& name : source->names()) {
      if (!name.starts_with(component + ".")) {
        throw bad_model_file(file.string(),
                             fmt::format("holds {}, so it is not the {} of an MLX repack", name, component));
      }
      entries_.emplace(official_name(name),
                       Entry{source, name, official_axes(name, source->shape(name).value().size())});
    }
  }

  std::string file() const override { return name_; }

  std::vector<std::string> names() const override {
    std::vector<std::string> names;
    names.reserve(entries_.size());
    for (const auto& [name, entry] : entries_) names.push_back(name);
    return names;
  }

  std::optional<Shape> shape(const std::string& name) const override {
    const auto found = entries_.find(name);
    if (found == entries_.end()) return std::nullopt;
    const Entry& entry = found->second;
    const Shape stored = entry.source->shape(entry.name).value();
    Shape shape;
    for (const std::int64_t axis : entry.axes) shape.push_back(stored[axis]);
    return shape;
  }

  Tensor read(const std::string& name) const override {
    const Entry& entry = entries_.at(name);
    const Tensor stored = entry.source->read(entry.name);
    return std::ranges::is_sorted(entry.axes) ? stored : permute(stored, entry.axes);
  }

  std::optional<std::string> metadata(const std::string& key) const override {
    return key == "config" ? config_ : std::nullopt;
  }

 private:
  struct Entry {
    std::shared_ptr<const WeightSource> source;
    std::string name;  // As stored.
    std::vector<std::int64_t> axes;
  };

  std::string name_;
  std::optional<std::string> config_;
  std::map<std::string, Entry> entries_;  // By official name.
};

}  // namespace

std::shared_ptr<const WeightSource> open_repack(const fs::path& transformer) {
  const fs::path folder = transformer.parent_path();
  // This is the official metadata. config.json is the converter's own summary, and has been wrong.
  const fs::path config = folder / "embedded_config.json";
  Config::load(config);  // The loaders would take a damaged one for none.
  const auto repack = std::make_shared<Repack>(folder.string(), read_file(config));
  repack->add(transformer, "transformer");
  repack->add(repacked_connector(transformer), "connector");
  for (const std::string component : {"vae_decoder", "vae_encoder", "audio_vae", "vocoder"}) {
    repack->add(folder / (component + ".safetensors"), component);
  }
  return repack;
}

std::shared_ptr<const WeightSource> open_repacked_upscaler(const fs::path& file) {
  const auto repack = std::make_shared<Repack>(file.string(), std::nullopt);
  repack->add(file, "spatial_upscaler_x2_v1_1");
  return repack;
}

fs::path repacked_connector(const fs::path& transformer) { return transformer.parent_path() / "connector.safetensors"; }

}  // namespace kinevox::ltx
