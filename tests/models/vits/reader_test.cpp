// The ONNX reader, on files written here field by field.
#include <gmock/gmock.h>

#include <cmath>
#include <protozero/pbf_writer.hpp>

#include "support/scratch.h"
#include "weights/onnx/piper_voice.h"

namespace kinevox {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::FloatEq;
using testing::HasSubstr;

struct Stored {
  std::string name;
  Shape dims;
  std::vector<float> values;
  int type = 1;
  bool external = false;
};

class OnnxFile {
 public:
  explicit OnnxFile(bool packed = false) : packed_(packed) {}

  OnnxFile& tensor(const Stored& stored) {
    protozero::pbf_writer graph(graph_);
    add_tensor(graph, 5, stored);
    return *this;
  }

  OnnxFile& constant(const std::string& output, const Shape& dims, const std::vector<float>& values) {
    protozero::pbf_writer graph(graph_);
    protozero::pbf_writer node(graph, 1);
    node.add_string(2, output);
    node.add_string(4, "Constant");
    protozero::pbf_writer attribute(node, 5);
    attribute.add_string(1, "value");
    add_tensor(attribute, 5, {"", dims, values});
    return *this;
  }

  OnnxFile& node(const std::string& op, const std::vector<std::string>& inputs, const std::string& output,
                 const std::vector<std::pair<std::string, std::int64_t>>& attributes = {}) {
    protozero::pbf_writer graph(graph_);
    protozero::pbf_writer node(graph, 1);
    for (const std::string& input : inputs) node.add_string(1, input);
    node.add_string(2, output);
    node.add_string(4, op);
    for (const auto& [name, value] : attributes) {
      protozero::pbf_writer attribute(node, 5);
      attribute.add_string(1, name);
      add_ints(attribute, 8, {value});
    }
    node.add_string(6, "A stack trace, as the oldest voices have on every node.");
    return *this;
  }

  std::string bytes() const {
    std::string content;
    protozero::pbf_writer model(content);
    model.add_int64(1, 8);
    model.add_string(2, "pytorch");
    model.add_message(7, graph_);
    return content;
  }

 private:
  void add_tensor(protozero::pbf_writer& message, int field, const Stored& stored) const {
    protozero::pbf_writer tensor(message, field);
    add_ints(tensor, 1, stored.dims);
    tensor.add_enum(2, stored.type);
    tensor.add_string(8, stored.name);
    tensor.add_bytes(9, reinterpret_cast<const char*>(stored.values.data()), stored.values.size() * sizeof(float));
    if (stored.external) tensor.add_enum(14, 1);
  }

  void add_ints(protozero::pbf_writer& message, int field, const Shape& values) const {
    if (packed_) return message.add_packed_int64(field, values.begin(), values.end());
    for (const std::int64_t value : values) message.add_int64(field, value);
  }

  bool packed_;
  std::string graph_;
};

std::shared_ptr<const WeightSource> open(const std::string& content) {
  const ScratchFolder folder;
  return open_piper_voice(folder.write("voice.onnx", content));  // The mapping outlives the file.
}

std::vector<float> read(const OnnxFile& file, const std::string& name) {
  return to_floats(open(file.bytes())->read(name));
}

std::string refusal(const std::string& content) {
  std::string message = error_from(ErrorCode::bad_model, [&] { open(content); });
  EXPECT_THAT(message, AllOf(HasSubstr("voice.onnx "), HasSubstr("get the model again")));
  return message;
}

OnnxFile convolution(bool packed, std::int64_t dilation = 3) {
  OnnxFile file(packed);
  file.tensor({"onnx::Conv_77", {2, 1, 3}, {1, 2, 3, 4, 5, 6}}).tensor({"flow.layer.bias", {2}, {7, 8}});
  return file.node("Conv", {"x", "onnx::Conv_77", "flow.layer.bias"}, "y", {{"dilations", dilation}, {"pads", 9}});
}

OnnxFile affine_flow() {
  return OnnxFile()
      .tensor({"dp.flows.0.m", {2, 1}, {0, 0}})
      .node("Sub", {"x", "other"}, "decoy")
      .node("Mul", {"decoy", "other"}, "y")
      .node("Sub", {"x", "dp.flows.0.m"}, "shifted")
      .node("Mul", {"shifted", "scale"}, "z");
}

TEST(PiperReader, NamesAConvolutionByItsBiasWithPackedOrUnpackedIntegers) {
  for (const bool packed : {false, true}) {
    const auto voice = open(convolution(packed).bytes());
    EXPECT_THAT(voice->names(), testing::UnorderedElementsAre("flow.layer.weight", "flow.layer.bias",
                                                              "flow.layer.stride", "flow.layer.dilation"));
    EXPECT_EQ(voice->shape("flow.layer.weight"), Shape({2, 1, 3}));
    EXPECT_THAT(to_floats(voice->read("flow.layer.weight")), ElementsAre(1, 2, 3, 4, 5, 6));
    EXPECT_THAT(to_floats(voice->read("flow.layer.dilation")), ElementsAre(3));
    EXPECT_THAT(to_floats(voice->read("flow.layer.stride")), ElementsAre(1));
  }
}

TEST(PiperReader, FindsTheEmbeddingByTheIdsThatIndexIt) {
  OnnxFile file = convolution(false);
  file.tensor({"sid", {1, 2}, {1, 2}}).tensor({"table", {1, 2}, {3, 4}});
  file.node("Gather", {"sid", "input"}, "x").node("Gather", {"table", "places"}, "y");
  EXPECT_THAT(read(file, "enc_p.emb.weight"), ElementsAre(1, 2));
}

TEST(PiperReader, FollowsAliasesOfEqualWeights) {
  OnnxFile file = convolution(false);
  file.node("Identity", {"flow.layer.bias"}, "flow.twin.bias").node("Identity", {"onnx::Conv_77"}, "onnx::Conv_80");
  file.node("Conv", {"x", "onnx::Conv_80", "flow.twin.bias"}, "y");
  EXPECT_THAT(read(file, "flow.twin.bias"), ElementsAre(7, 8));
  EXPECT_THAT(read(file, "flow.twin.weight"), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(PiperReader, RecoversTheDurationScaleHoweverFarItWasFolded) {
  const auto logs = ElementsAre(FloatEq(1), FloatEq(-2));
  OnnxFile file = affine_flow();
  file.tensor({"dp.flows.0.logs", {2, 1}, {1, -2}}).node("Neg", {"dp.flows.0.logs"}, "n").node("Exp", {"n"}, "scale");
  EXPECT_THAT(read(file, "dp.flows.0.logs"), logs);

  file = affine_flow().tensor({"onnx::Exp_5", {2, 1}, {-1, 2}}).node("Exp", {"onnx::Exp_5"}, "scale");
  EXPECT_THAT(read(file, "dp.flows.0.logs"), logs);

  file = affine_flow().tensor({"scale", {2, 1}, {std::exp(-1.0F), std::exp(2.0F)}});
  EXPECT_THAT(read(file, "dp.flows.0.logs"), logs);
}

TEST(PiperReader, TakesTheHalfOfGeluOutOfAWeightOnlyIfItHasLeftTheGraph) {
  const auto weight_after = [](const std::string& factor) {
    OnnxFile file;
    file.tensor({"dp.convs.convs_1x1.0.bias", {1}, {0}})
        .constant("_v_1", {1, 2, 1}, {1, 3})
        .constant("half", {}, {0.5});
    file.node("Mul", {"x", factor}, "gelu").node("Conv", {"gelu", "_v_1", "dp.convs.convs_1x1.0.bias"}, "y");
    return read(file, "dp.convs.convs_1x1.0.weight");
  };
  EXPECT_THAT(weight_after("half"), ElementsAre(1, 3));
  EXPECT_THAT(weight_after("one_plus_erf"), ElementsAre(2, 6));
}

TEST(PiperReader, RefusesWhatIsNoVoice) {
  EXPECT_THAT(refusal(""), HasSubstr("is empty"));
  EXPECT_THAT(refusal("<!DOCTYPE html>"), HasSubstr("is not an ONNX file"));
  EXPECT_THAT(refusal("version https://git-lfs.github.com/spec/v1\n"), HasSubstr("is not an ONNX file"));
  EXPECT_THAT(refusal("\x08\x08\x0f"), HasSubstr("is damaged"));
  EXPECT_THAT(refusal(OnnxFile().tensor({"fc.weight", {1}, {1}}).bytes()), HasSubstr("not a Piper voice"));
}

TEST(PiperReader, RefusesAFileCutShortAnywhere) {
  const std::string whole = convolution(false).bytes();
  for (std::size_t size = 1; size < whole.size(); ++size) {
    EXPECT_THAT(refusal(whole.substr(0, size)), HasSubstr("is cut short")) << size;
  }
}

TEST(PiperReader, RefusesWeightsThatItCannotReadByName) {
  const auto refusal_of = [](const Stored& stored) { return refusal(OnnxFile().tensor(stored).bytes()); };
  EXPECT_THAT(refusal_of({"dec.a", {2}, {1}, /*type=*/10}), HasSubstr("dec.a in another type than float32"));
  EXPECT_THAT(refusal_of({.name = "dec.a", .dims = {2}, .external = true}), HasSubstr("dec.a in another file"));
  // The last two multiply to the 8 bytes that are there, one of them only by overflowing.
  for (const Shape& dims : {Shape{3}, Shape{1}, Shape{0}, Shape{1LL << 40}, Shape{-1, -2}, Shape{(1LL << 62) + 2, 1}}) {
    EXPECT_THAT(refusal_of({"dec.a", dims, {1, 2}}), HasSubstr("dec.a that does not fit its shape"));
  }
  for (const std::int64_t dilation : {0, -1, 1 << 30}) {
    EXPECT_THAT(refusal(convolution(false, dilation).bytes()), HasSubstr("gives flow.layer a dilation of"));
  }
}

}  // namespace
}  // namespace kinevox
