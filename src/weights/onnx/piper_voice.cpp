#include "weights/onnx/piper_voice.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "weights/onnx/graph.h"

namespace kinevox {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX stores numbers with the lowest byte first.");

constexpr std::array<std::string_view, 7> kNamingOps = {"Identity", "Gather", "Conv", "ConvTranspose",
                                                        "Sub",      "Exp",    "Mul"};
constexpr std::array<std::string_view, 5> kModules = {"enc_p.", "dp.", "flow.", "dec.", "emb_g."};
constexpr std::int64_t kMaxStep = 256;  // Of a stride or a dilation. Real ones reach 12.

// Whether `name` is one that PyTorch gave. Only such names go into messages, since a damaged one may hold anything.
bool is_parameter(std::string_view name) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz0123456789_.";
  return name.find_first_not_of(kLetters) == std::string_view::npos &&
         std::ranges::any_of(kModules, [&](std::string_view module) { return name.starts_with(module); });
}

bool fills_its_shape(const onnx::Initializer& tensor) {
  std::size_t left = tensor.raw_data.size();  // Dividing cannot overflow.
  for (const std::int64_t dim : tensor.dims) {
    if (dim < 1 || left % dim != 0) return false;
    left /= dim;
  }
  return left == sizeof(float);
}

class PiperVoice final : public WeightSource {
 public:
  explicit PiperVoice(const std::filesystem::path& path)
      : file_(path.string()), mapping_(path), graph_(onnx::parse_graph(mapping_.bytes(), kNamingOps, file_)) {
    // The exporter stores equal weights once, and gives the others' names to Identity nodes.
    for (const onnx::Node& node : graph_.nodes) {
      const onnx::Initializer* original = node.op == "Identity" ? initializer(node.inputs[0]) : nullptr;
      if (original != nullptr) graph_.initializers.emplace(node.output, *original);
    }
    for (const auto& [name, tensor] : graph_.initializers) {
      if (is_parameter(name)) bind(std::string(name), name);
    }
    if (stored_.empty()) throw bad_model_file(file_, "is an ONNX model, but not a Piper voice");
    for (const onnx::Node& node : graph_.nodes) {
      // With one speaker, the name of the unused input `sid` falls on the embedding.
      if (node.op == "Gather" && node.inputs[1] == "input") bind("enc_p.emb.weight", node.inputs[0]);
      if (node.op == "Conv" || node.op == "ConvTranspose") name_convolution(node);
    }
    if (!stored_.contains(kLogs)) recover_logs();
  }

  std::string file() const override { return file_; }

  std::vector<std::string> names() const override {
    std::vector<std::string> names;
    names.reserve(stored_.size());
    for (const auto& entry : stored_) names.push_back(entry.first);
    for (const auto& entry : derived_) names.push_back(entry.first);
    return names;
  }

  std::optional<Shape> shape(const std::string& name) const override {
    if (const auto found = stored_.find(name); found != stored_.end()) return found->second->dims;
    if (const auto found = derived_.find(name); found != derived_.end()) return found->second.shape;
    return std::nullopt;
  }

  Tensor read(const std::string& name) const override {
    if (const auto found = stored_.find(name); found != stored_.end()) return copy(*found->second);
    const Derived& tensor = derived_.at(name);
    return from_floats(tensor.values, tensor.shape, kHost);
  }

 private:
  struct Derived {
    Shape shape;
    std::vector<float> values;
  };

  static constexpr const char* kLogs = "dp.flows.0.logs";

  const onnx::Initializer* initializer(std::string_view name) const {
    const auto found = graph_.initializers.find(name);
    return found == graph_.initializers.end() ? nullptr : &found->second;
  }

  void check(const onnx::Initializer& tensor, std::string_view name) const {
    const auto refuse = [&](std::string_view problem) {
      return bad_model_file(file_, fmt::format(fmt::runtime(problem), name));
    };
    if (tensor.is_external) throw refuse("keeps {} in another file, which published voices do not");
    if (!tensor.is_float32) throw refuse("holds {} in another type than float32, as a quantised copy of a voice does");
    if (!fills_its_shape(tensor)) throw refuse("has raw data for {} that does not fit its shape");
  }

  // What cannot be found stays absent, and the layer that needs it reports it by name.
  void bind(const std::string& name, std::string_view stored_as) {
    const onnx::Initializer* tensor = initializer(stored_as);
    if (tensor == nullptr) return;
    check(*tensor, name);
    stored_[name] = tensor;
  }

  // Folding weight norm leaves a weight without a name, but its bias keeps one.
  void name_convolution(const onnx::Node& node) {
    const std::string_view named = node.inputs[2].empty() ? node.inputs[1] : node.inputs[2];
    if (!is_parameter(named)) return;
    const std::string layer(named.substr(0, named.rfind('.')));
    bind(layer + ".weight", node.inputs[1]);
    if (layer.find(".convs_1x1.") != std::string::npos && !is_parameter(node.inputs[1])) unfold_half(layer, node);
    for (const auto& [key, step] : {std::pair{"stride", node.stride}, std::pair{"dilation", node.dilation}}) {
      if (step < 1 || step > kMaxStep)
        throw bad_model_file(file_, fmt::format("gives {} a {} of {}", layer, key, step));
      derived_[layer + "." + key] = {{1}, {static_cast<float>(step)}};
    }
  }

  const onnx::Node* find_node(std::string_view op, const auto& matches) const {
    const auto found = std::ranges::find_if(graph_.nodes, [&](const auto& n) { return n.op == op && matches(n); });
    return found == graph_.nodes.end() ? nullptr : &*found;
  }

  // The GELU before this layer ends by multiplying by a constant ½, which onnxsim 0.8 moves into the layer's weight.
  void unfold_half(const std::string& layer, const onnx::Node& convolution) {
    const onnx::Node* gelu = find_node("Mul", [&](const auto& n) { return n.output == convolution.inputs[0]; });
    if (gelu == nullptr || initializer(gelu->inputs[1]) != nullptr) return;
    const auto halved = stored_.extract(layer + ".weight");
    if (halved.empty()) return;
    std::vector<float> values = to_floats(copy(*halved.mapped()));
    for (float& value : values) value *= 2;
    derived_[halved.key()] = {halved.mapped()->dims, std::move(values)};
  }

  // The graph computes (x − m) · exp(−logs). The exporter stores −logs, and a simplifier the whole exponential.
  void recover_logs() {
    const onnx::Node* shift = find_node("Sub", [](const auto& n) { return n.inputs[1] == "dp.flows.0.m"; });
    if (shift == nullptr) return;
    const onnx::Node* scale = find_node("Mul", [&](const auto& n) { return n.inputs[0] == shift->output; });
    if (scale == nullptr) return;
    const onnx::Node* exponential = find_node("Exp", [&](const auto& n) { return n.output == scale->inputs[1]; });
    const onnx::Initializer* tensor = initializer(exponential != nullptr ? exponential->inputs[0] : scale->inputs[1]);
    if (tensor == nullptr) return;
    check(*tensor, kLogs);
    std::vector<float> logs = to_floats(copy(*tensor));
    for (float& value : logs) value = exponential != nullptr ? -value : -std::log(value);
    derived_[kLogs] = {tensor->dims, std::move(logs)};
  }

  // The file's values are not aligned, so they cannot be borrowed where they lie.
  Tensor copy(const onnx::Initializer& tensor) const {
    const std::span<const std::byte> raw = std::as_bytes(std::span(tensor.raw_data));
    const auto values = std::make_shared_for_overwrite<float[]>(raw.size() / sizeof(float));
    std::memcpy(values.get(), raw.data(), raw.size());
    mapping_.release(raw);
    return borrow(values.get(), DType::f32, tensor.dims, values);
  }

  std::string file_;
  MappedFile mapping_;
  onnx::Graph graph_;
  std::map<std::string, const onnx::Initializer*> stored_;
  std::map<std::string, Derived> derived_;
};

}  // namespace

std::shared_ptr<const WeightSource> open_piper_voice(const std::filesystem::path& file) {
  return std::make_shared<PiperVoice>(file);
}

}  // namespace kinevox
