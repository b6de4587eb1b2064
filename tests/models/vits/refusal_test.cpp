// What VITS does with requests and weights that it cannot use.
#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "base/files.h"
#include "models/vits/synthesizer.h"
#include "support/parity.h"
#include "support/scratch.h"
#include "weights/onnx/piper_voice.h"

namespace kinevox::vits {
namespace {

using testing::HasSubstr;

const std::vector<int> kIds = {1, 0, 20, 0, 2};

std::filesystem::path voice_file() { return test_model("piper") / "en_GB-trio-high.onnx"; }

// The tiny voice with one tensor replaced, or without it if the replacement is absent.
class Edited final : public WeightSource {
 public:
  Edited(std::string name, Tensor replacement) : name_(std::move(name)), replacement_(std::move(replacement)) {}

  std::string file() const override { return voice_->file(); }
  std::vector<std::string> names() const override { return voice_->names(); }
  Tensor read(const std::string& name) const override { return name == name_ ? replacement_ : voice_->read(name); }

  std::optional<Shape> shape(const std::string& name) const override {
    if (name != name_) return voice_->shape(name);
    return replacement_ ? std::optional(replacement_.shape()) : std::nullopt;
  }

 private:
  std::shared_ptr<const WeightSource> voice_ = open_piper_voice(voice_file());
  std::string name_;
  Tensor replacement_;
};

Synthesizer load(const std::filesystem::path& file) { return Synthesizer(Weights(open_piper_voice(file), kHost)); }

Synthesizer edited(const std::string& name, const Tensor& replacement) {
  return Synthesizer(Weights(std::make_shared<Edited>(name, replacement), kHost));
}

Tensor filled(const Shape& shape, float value) { return zeros(shape, kHost) + value; }

std::vector<float> say(const Synthesizer& voice, const std::vector<int>& ids, int speaker = 0, Scales scales = {}) {
  Random random(1);
  return voice(ids, speaker, scales, random);
}

TEST(VitsRefusals, IdsAndSpeakersThatTheVoiceLacks) {
  const Synthesizer voice = load(voice_file());
  EXPECT_THAT(say(voice, {}), testing::IsEmpty());
  EXPECT_THAT(say(voice, {voice.symbols() - 1}), testing::Not(testing::IsEmpty()));
  for (const int id : {-1, voice.symbols()}) {
    EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { say(voice, {1, id}); }), HasSubstr("id " + std::to_string(id)));
  }
  for (const int speaker : {-1, 3}) {
    EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { say(voice, kIds, speaker); }), HasSubstr("from 0 to 2"));
  }
}

TEST(VitsRefusals, DurationsThatNoSpeechHas) {
  const Synthesizer voice = load(voice_file());
  for (const float length : {0.0F, -1.0F, 1e4F, 1e30F, std::numeric_limits<float>::infinity(), std::nanf("")}) {
    EXPECT_THAT(error_from(ErrorCode::generation_failed, [&] { say(voice, kIds, 0, {.length = length}); }),
                HasSubstr("lengths that no speech has"));
  }
}

TEST(VitsRefusals, WeightsThatAreNotNumbers) {
  for (const auto& [name, size] : {std::pair{"dp.flows.3.proj.bias", 29}, std::pair{"dec.conv_pre.bias", 64}}) {
    const Synthesizer voice = edited(name, filled({size}, std::nanf("")));
    EXPECT_THAT(error_from(ErrorCode::generation_failed, [&] { say(voice, kIds); }), HasSubstr("damaged"));
  }
}

TEST(VitsRefusals, MissingAndMisshapenLayersByName) {
  const std::vector<std::pair<std::string, Tensor>> edits = {
      {"emb_g.weight", {}},
      {"enc_p.emb.weight", {}},
      {"enc_p.emb.weight", filled({16}, 0)},
      {"enc_p.encoder.attn_layers.1.conv_q.weight", {}},
      {"enc_p.encoder.ffn_layers.0.conv_1.weight", filled({24, 16, 2}, 0)},
      {"dp.flows.0.logs", {}},
      {"dp.convs.convs_sep.2.dilation", {}},
      {"flow.flows.2.enc.cond_layer.weight", {}},
      {"dec.conv_pre.stride", filled({1}, 2)},
      {"dec.ups.0.stride", filled({1}, 7)},
      {"dec.ups.3.weight", {}},
      {"dec.resblocks.11.convs2.2.weight", {}},
  };
  for (const auto& edit : edits) {
    EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { edited(edit.first, edit.second); }), HasSubstr(edit.first));
  }
}

// A layer whose node is lost must not be taken for the end of its list.
TEST(VitsRefusals, LostNodes) {
  for (const std::string name : {"enc_p.encoder.attn_layers.1.conv_q", "dp.convs.convs_sep.2", "dec.ups.3",
                                 "flow.flows.0.enc.in_layers.3", "dec.resblocks.11.convs2.2"}) {
    const std::string whole = read_file(voice_file());
    for (const std::size_t place : {whole.find(name + ".bias"), whole.rfind(name + ".bias")}) {
      std::string content = whole;
      content[place] = 'X';  // In the node, and then in the initializer.
      const ScratchFolder folder;
      try {
        EXPECT_TRUE(say(load(folder.write("voice.onnx", content)), kIds) == say(load(voice_file()), kIds)) << name;
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), ErrorCode::bad_model) << error.what();
      }
    }
  }
}

// The nodes come first in the file, and then the small tensors, whose headers are a good share of their bytes.
TEST(VitsRefusals, AChangedByteIsAnErrorOrStillGivesSound) {
  const std::string whole = read_file(test_model("piper") / "en_US-tiny-medium.onnx");
  const ScratchFolder folder;
  int refused = 0;
  for (std::size_t place = 0; place < 16000; place += 131) {
    std::string content = whole;
    content[place] = static_cast<char>(content[place] ^ (1 << place % 8));
    try {
      EXPECT_FALSE(say(load(folder.write("voice.onnx", content)), kIds).empty());
    } catch (const Error& error) {
      EXPECT_THAT(error.code(), testing::AnyOf(ErrorCode::bad_model, ErrorCode::generation_failed)) << error.what();
      ++refused;
    }
  }
  EXPECT_GT(refused, 10);
}

}  // namespace
}  // namespace kinevox::vits
