// Times each kind of kernel in a frame of Qwen3-TTS, and prints JSON. Kernels overlap, so one has no time of its own:
// this gives what one more adds to a recorded chain of its kind, whose weights are too many for any cache.
//
// usage: bench-frame-parts FOLDER DEVICE QUANTIZE ROWS POSITION
// Only the model's config is read. POSITION is the talker's.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>

#include "base/random.h"
#include "bench/driver.h"
#include "bench/timing.h"
#include "models/qwen3_tts/config.h"
#include "tensor/engine.h"
#include "tensor/ops.h"
#include "tensor/replay.h"

namespace kinevox::qwen3_tts {
namespace {

constexpr int kChain = 120;
constexpr int kRounds = 15;
constexpr std::int64_t kUncachedWeights = 200'000'000;

// Runs the i-th kernel of a chain.
using Link = std::function<Tensor(int)>;

class Profile {
 public:
  Profile(Device device, Quantization quantization, int rows)
      : device_(device), bits_(quantization == Quantization::none ? 16 : static_cast<int>(quantization)), rows_(rows) {}

  // The kernels of one layer, and then all five in turn.
  void add_layer(const std::string& name, const DecoderConfig& c, int passes, int position, int capacity) {
    const AttentionConfig& a = c.attention;
    const int count = c.layers * passes;
    const Tensor norm = noise({a.width}), residual = noise({rows_, a.width});
    const std::vector<Link> links = {
        add_product(name + " qkv", count, a.width, (a.heads + 2 * a.kv_heads) * a.head_dim, {.norm = norm}),
        add_attention(name + " attention", count, a, position, capacity),
        add_product(name + " out", count, a.heads * a.head_dim, a.width, {.residual = residual}),
        add_product(name + " gate and up", count, a.width, 2 * c.mlp_width, {.norm = norm, .gated = true}),
        add_product(name + " down", count, c.mlp_width, a.width, {.residual = residual})};
    add(name + " layer", count, 0, [&](int i) {
      Tensor last;
      for (const Link& link : links) last = link(i);
      return last;
    });
  }

  Link add_product(const std::string& name, int count, int in, int out, const Fusion& fusion) {
    const std::int64_t weights = std::int64_t{in} * out;
    const Tensor weight = cast(reshape(broadcast(noise({2, in}, kHost), {out / 2, 2, in}), {out, in}), DType::bf16);
    const Quantized packed = bits_ < 16 ? quantize(weight, bits_) : Quantized{};
    std::vector<Matrix> matrices;
    while (std::ssize(matrices) * weights < kUncachedWeights && std::ssize(matrices) < kChain) {
      matrices.push_back(bits_ < 16 ? Matrix(packed, device_) : Matrix(weight, device_));
    }
    const std::int64_t bytes = weights * bits_ / 8 + (bits_ < 16 ? weights / Quantized::kGroupSize * 4 : 0);
    return add(name, count, bytes,
               [=, x = noise({rows_, in})](int i) { return linear(x, matrices[i % matrices.size()], fusion); });
  }

  void add_draws(const ModelConfig& c) {
    const Tensor logits = noise({rows_, c.codebook_size}), draws = zeros({rows_}, device_) + 0.5F;
    const Tensor options = to_device(sampling_table(std::vector(rows_, GenerationConfig().predictor)), device_);
    add("draw", c.groups, 0, [&](int) { return sample(logits, options, draws); });
    const Tensor table = noise({1, c.talker.attention.width}), ids = from_ints(std::vector(rows_, 0), device_);
    add("embedding", c.groups, 0, [&](int) { return take_rows(table, ids); });
  }

  Tensor noise(const Shape& shape) const { return noise(shape, device_); }

  void print() const { fmt::print("[{}]\n", fmt::join(parts_, ", ")); }

 private:
  static Tensor noise(const Shape& shape, Device device) {
    return from_floats(Random(0).normal(shape.front() * (shape.size() > 1 ? shape.back() : 1)), shape, device);
  }

  Link add_attention(const std::string& name, int count, const AttentionConfig& a, int position, int capacity) {
    const AttentionSpec spec{noise({a.head_dim / 2}), noise({a.head_dim}), noise({a.head_dim})};
    const auto cache = [&] {
      return zeros({rows_ * a.kv_heads, capacity, a.head_dim}, device_) + noise({capacity, a.head_dim});
    };
    const Tensor qkv = noise({rows_, (a.heads + 2 * a.kv_heads) * a.head_dim});
    const Tensor start = from_ints(std::vector(rows_, position), device_);
    const std::int64_t bytes = std::int64_t{8} * rows_ * a.kv_heads * position * a.head_dim;
    return add(name, count, bytes, [=, past = KeysAndValues{cache(), cache(), rows_}](int) mutable {
      return causal_attention(qkv, start, past, spec);
    });
  }

  // The difference between a chain and one twice as long leaves out the launch and the wait.
  Link add(const std::string& name, int count, std::int64_t bytes, Link link) {
    const auto milliseconds = [&](int length) {
      Replay replay(device_, [&](const std::vector<Tensor>&) {
        Tensor last;
        for (int i = 0; i < length; ++i) last = link(i);
        return std::vector{slice(reshape(last, {-1}), 0, 0, 1)};
      });
      return median_milliseconds(kRounds, [&] { to_floats(replay({}).front()); });
    };
    const double microseconds = 1000 * (milliseconds(2 * kChain) - milliseconds(kChain)) / kChain;
    parts_.push_back(fmt::format(R"({{"name": "{}", "count": {}, "bytes": {}, "microseconds": {}}})", name, count,
                                 bytes, microseconds));
    return link;
  }

  Device device_;
  int bits_, rows_;
  std::vector<std::string> parts_;
};

void run(const std::vector<std::string>& arguments) {
  const ModelConfig c = parse_model_config(Config::load(std::filesystem::path(arguments.at(0)) / "config.json"));
  const Device device = parse_device(arguments.at(1)).value();
  open_device(device);
  Profile profile(device, parse_quantization(arguments.at(2)), std::stoi(arguments.at(3)));
  const int position = std::stoi(arguments.at(4));
  const int passes = c.groups - 1;
  const int talker = c.talker.attention.width;
  const int predictor = c.predictor.attention.width;
  profile.add_layer("talker", c.talker, 1, position, position + 1);
  profile.add_layer("predictor", c.predictor, passes, c.groups / 2, c.groups);
  profile.add_product("first head", 1, talker, c.vocabulary, {});
  if (talker != predictor) profile.add_product("projection", passes, talker, predictor, {});
  profile.add_product("other heads", passes, predictor, c.codebook_size, {.norm = profile.noise({predictor})});
  profile.add_draws(c);
  profile.print();
}

}  // namespace
}  // namespace kinevox::qwen3_tts

int main(int argc, char** argv) { return kinevox::run_driver(kinevox::qwen3_tts::run, argc, argv); }
