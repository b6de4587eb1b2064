// Against transformers' Whisper, whose results tests/reference/whisper_parity.py stored. Whole transcripts are compared
// in tests/cli/test_transcribe.py.
#include <gmock/gmock.h>

#include <algorithm>

#include "models/whisper/alignment.h"
#include "models/whisper/greedy.h"
#include "models/whisper/segments.h"
#include "support/parity.h"
#include "support/scratch.h"
#include "weights/safetensors.h"

namespace kinevox::whisper {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

// Of one rounding to float16, which is as fine as Whisper's products are.
constexpr double kHalf = 0x1p-11;

const std::vector<int> kText = {300, 41, 410, 17, 522, 277, 333, 64, 480};

WhisperConfig config_of(const std::string& name) {
  return parse_config(Config::load(test_model(name) / "config.json"),
                      Config::load(test_model(name) / "generation_config.json"));
}

Tensor every(int step, const Tensor& x, int end) {
  std::vector<int> rows;
  for (int row = 0; row < end; row += step) rows.push_back(row);
  return take_rows(x, from_ints(rows, x.device()));
}

// A second of sound, mirrored at its start and followed by silence.
std::vector<float> window_of(const Tensor& sound) {
  std::vector<float> samples = to_floats(pad(reshape(sound, {-1, 1}), 0, kFrameSpan / 2, 0, Padding::reflect));
  samples.resize((kWindowFrames - 1) * kFrameSamples + kFrameSpan);
  return samples;
}

void compare_parts(const std::string& name, Device device) {
  SCOPED_TRACE(name);
  const Fixture reference("whisper/parts", device);
  const WhisperConfig c = config_of(name);
  const Weights weights(open_safetensors(test_model(name) / "model.safetensors"), device);
  const Encoder encoder(weights, c);
  const Decoder decoder(weights, c);

  const Tensor spectrogram = encoder.spectrogram(window_of(reference["samples"]));
  const Tensor features = normalize(spectrogram, std::ranges::max(to_floats(spectrogram)));
  EXPECT_TRUE(is_close(every(3, features, 110), reference[name + ".features"], 2e-4));
  const Tensor states = encoder(features, [] {});
  EXPECT_TRUE(is_close(every(20, states, 1500), reference[name + ".states"], 2 * kHalf));

  Decoder::Window window = decoder.open(states);
  std::vector<float> logits = decoder.predict(window, prompt_for({.language = "en"}, c), 0);
  for (int i = 0; i < 2; ++i) {
    const std::vector<float> next = decoder.predict(window, std::span(kText).subspan(i, 1), 4 + i);
    logits.insert(logits.end(), next.begin(), next.end());
  }
  EXPECT_TRUE(is_close(from_floats(logits, {3, c.vocabulary}, device), reference[name + ".logits"], 2 * kHalf));
  EXPECT_EQ(align(decoder, c, window, "en", kText, 50), to_ints(reference[name + ".starts"]));
}

TEST(Whisper, EachPartMatchesTheReference) {
  for (const Device device : available_devices()) {
    compare_parts("whisper", device);
    compare_parts("whisper-turbo", device);
  }
}

TEST(Whisper, TimestampsCutAWindowAndSayWhereTheNextBegins) {
  const SpecialTokens special{.end = 50, .no_timestamps = 99};
  const auto cut = [&](const std::vector<int>& tokens) { return cut_into_segments(tokens, special, 700); };
  const auto first = FieldsAre(0, 40, ElementsAre(1, 2));
  EXPECT_THAT(cut({100, 1, 2, 140, 145, 3, 190}),
              FieldsAre(ElementsAre(first, FieldsAre(45, 90, ElementsAre(3))), 700));
  EXPECT_THAT(cut({100, 1, 2, 140, 145, 3}), FieldsAre(ElementsAre(first), 40));
  EXPECT_THAT(cut({100, 1, 2, 140}), FieldsAre(ElementsAre(first), 700));
  EXPECT_THAT(cut({1, 2}), FieldsAre(ElementsAre(FieldsAre(0, 700, ElementsAre(1, 2))), 700));
  EXPECT_EQ(cut({100, 100, 1}).ticks_done, 700) << "The same window would be heard for ever.";
}

TEST(Whisper, AConfigThatDoesNotFitIsRefused) {
  const auto refusal = [](const std::string& generation) {
    return error_from(ErrorCode::bad_model, [&] {
      parse_config(Config::load(test_model("whisper") / "config.json"),
                   Config::parse(R"({"eos_token_id": 560, "decoder_start_token_id": 561, )" + generation + "}", "g"));
    });
  };
  EXPECT_THAT(refusal(R"("no_timestamps_token_id": 1000)"), HasSubstr("no_timestamps_token_id"));
  EXPECT_THAT(refusal(R"("no_timestamps_token_id": 571, "suppress_tokens": [9999])"), HasSubstr("suppress_tokens"));
  EXPECT_THAT(refusal(R"("no_timestamps_token_id": 571, "alignment_heads": [[2, 0]])"), HasSubstr("alignment_heads"));
}

}  // namespace
}  // namespace kinevox::whisper
