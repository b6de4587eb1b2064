#include "request/messages.h"

#include <gmock/gmock.h>

#include <limits>

#include "support/scratch.h"

namespace kinevox {
namespace {

template <class T>
T sent(const T& message) {
  if constexpr (std::is_constructible_v<Order, T>) {
    return std::get<T>(decode_order(encode(message)));
  } else {
    return std::get<T>(decode_reply(encode(message)));
  }
}

TEST(Messages, ARequestArrivesAsItLeft) {
  const SpeechRequest full{.text = "Grüße, 世界 \"😀\"\n",
                           .model = "m",
                           .voice = "v",
                           .speaker = "s",
                           .instruct = "i",
                           .language = "l",
                           .ref_audio = "a.wav",
                           .ref_text = "",
                           .sampling = {0.1, 0, 1.0 / 3},
                           .subtalker = {0, 7, 1},
                           .repetition_penalty = 1.05,
                           .max_tokens = 24,
                           .seed = std::numeric_limits<std::uint64_t>::max(),
                           .quantize = Quantization::none,
                           .device = Device{Device::Kind::cuda, 3},
                           .format = AudioFormat::m4a};
  EXPECT_TRUE(sent(SpeakOrder{.request = full}).request == full);
  EXPECT_TRUE(sent(CheckOrder{}).request == SpeechRequest{});
}

TEST(Messages, EveryByteOfAPathSurvives) {
  std::string bytes;
  for (int byte = 1; byte < 256; ++byte) bytes += static_cast<char>(byte);
  const SpeakOrder order = sent(SpeakOrder{
      .request = {.ref_audio = bytes}, .model = {.name = bytes, .path = bytes + "/caf\xE9"}, .output_name = bytes});
  EXPECT_EQ(order.request.ref_audio, bytes);
  EXPECT_EQ(order.model.name, bytes);
  EXPECT_EQ(order.model.path, bytes + "/caf\xE9");
  EXPECT_EQ(sent(Error::Details{.cause = bytes}).cause, bytes);
}

TEST(Messages, RepliesArriveAsTheyLeft) {
  const SpeechResult result{
      "m", "v", std::nullopt,          "torch",        kHost, Quantization::four_bits, 24000, 1.25, true,
      3,   1,   std::int64_t{5} << 32, {0.1, 0.2, 0.3}};
  EXPECT_TRUE(sent(result) == result);
  EXPECT_EQ(sent(Warning{"Careful."}).text, "Careful.");
  EXPECT_EQ(sent(Error::Details{.code = ErrorCode::bad_model}).code, ErrorCode::bad_model);

  const WorkerSurvey survey = sent(WorkerSurvey{.gpus = {{.name = "a"}, {.name = "b", .total_bytes = 80'000'000'000}},
                                                .formats = {AudioFormat::flac}});
  EXPECT_EQ(survey.gpus.at(1).total_bytes, 80'000'000'000);
  EXPECT_EQ(survey.formats, std::vector{AudioFormat::flac});
}

TEST(Messages, AnythingElseIsAClearError) {
  for (const char* json : {"", "[]", R"({"type": 99, "body": []})", R"({"type": 0, "body": ["x"]})"}) {
    EXPECT_THAT(error_from(ErrorCode::internal, [&] { decode_reply(json); }), testing::HasSubstr("same version"));
  }
}

}  // namespace
}  // namespace kinevox
