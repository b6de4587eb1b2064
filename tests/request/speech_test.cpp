#include "request/speech.h"

#include <gmock/gmock.h>

#include <limits>

#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::HasSubstr;

// The field that validate() refuses, or "".
std::string fault_in(const SpeechRequest& request) {
  try {
    validate(request);
    return "";
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::invalid_request);
    EXPECT_FALSE(error.details().remedy.empty());
    return error.details().field;
  }
}

TEST(SpeechRequest, TheEndsOfEachRangeAreValid) {
  EXPECT_EQ(fault_in({.text = "a", .sampling = {0, 0, 0}, .repetition_penalty = 0.1, .max_tokens = 2}), "");
  EXPECT_EQ(fault_in({.text = std::string(kMaxTextBytes, 'a'),
                      .instruct = std::string(kMaxPromptBytes, 'a'),
                      .subtalker = {10, 1'000'000, 1},
                      .repetition_penalty = 10}),
            "");
}

TEST(SpeechRequest, ANumberOutOfRangeIsRefusedByName) {
  using Limits = std::numeric_limits<double>;
  for (const double bad : {-0.01, 10.5, 1e300, Limits::infinity(), Limits::quiet_NaN()}) {
    EXPECT_EQ(fault_in({.text = "a", .sampling = {.temperature = bad}}), "temperature");
    EXPECT_EQ(fault_in({.text = "a", .sampling = {.top_p = bad}}), "top_p");
    EXPECT_EQ(fault_in({.text = "a", .subtalker = {.temperature = bad}}), "subtalker_temperature");
    EXPECT_EQ(fault_in({.text = "a", .subtalker = {.top_p = bad}}), "subtalker_top_p");
    EXPECT_EQ(fault_in({.text = "a", .repetition_penalty = bad}), "repetition_penalty");
  }
  for (const int bad : {-1, std::numeric_limits<int>::max()}) {
    EXPECT_EQ(fault_in({.text = "a", .sampling = {.top_k = bad}}), "top_k");
    EXPECT_EQ(fault_in({.text = "a", .subtalker = {.top_k = bad}}), "subtalker_top_k");
    EXPECT_EQ(fault_in({.text = "a", .max_tokens = bad}), "max_tokens");
  }
  EXPECT_EQ(fault_in({.text = "a", .repetition_penalty = 0}), "repetition_penalty");
  EXPECT_EQ(fault_in({.text = "a", .max_tokens = 1}), "max_tokens");
}

TEST(SpeechRequest, WordsThatAreEmptyOrTooLongAreRefusedByName) {
  EXPECT_EQ(fault_in({.text = " \r\n\t"}), "text");
  EXPECT_EQ(fault_in({.text = std::string(kMaxTextBytes + 1, 'a')}), "text");
  EXPECT_EQ(fault_in({.text = "a", .ref_audio = ""}), "ref_audio");
  for (const std::string& bad : {std::string(), std::string(" "), std::string(kMaxPromptBytes + 1, 'a')}) {
    EXPECT_EQ(fault_in({.text = "a", .model = bad}), "model");
    EXPECT_EQ(fault_in({.text = "a", .voice = bad}), "voice");
    EXPECT_EQ(fault_in({.text = "a", .speaker = bad}), "speaker");
    EXPECT_EQ(fault_in({.text = "a", .instruct = bad}), "instruct");
    EXPECT_EQ(fault_in({.text = "a", .language = bad}), "language");
    EXPECT_EQ(fault_in({.text = "a", .ref_audio = "me.wav", .ref_text = bad}), "ref_text");
  }
}

TEST(SpeechRequest, OptionsThatNoModelTakesTogetherAreRefused) {
  EXPECT_EQ(fault_in({.text = "a", .ref_text = "b"}), "ref_text");
  EXPECT_EQ(fault_in({.text = "a", .voice = "ryan", .ref_audio = "me.wav"}), "voice");
  EXPECT_EQ(fault_in({.text = "a", .instruct = "Slowly.", .ref_audio = "me.wav"}), "instruct");
}

TEST(SpeechRequest, ARateMustBeOneThatTheFormatHas) {
  using enum AudioFormat;
  for (const auto& [format, rate] : {std::pair{wav, 7999}, {wav, 48001}, {mp3, 23456}, {aac, 9000}, {opus, 24000}}) {
    EXPECT_EQ(fault_in({.text = "a", .format = format, .sample_rate = rate}), "sample_rate") << rate;
  }
  for (const auto& [format, rate] : {std::pair{pcm, 23456}, {flac, 8000}, {mp3, 44100}, {opus, 48000}}) {
    EXPECT_NO_THROW(validate({.text = "a", .format = format, .sample_rate = rate})) << rate;
  }
}

TEST(SpeechRequest, TempoAndDiffusionHaveRanges) {
  EXPECT_EQ(fault_in({.text = "a", .speed = 0.24}), "speed");
  EXPECT_EQ(fault_in({.text = "a", .speed = 4.01}), "speed");
  EXPECT_EQ(fault_in({.text = "a", .cfg_scale = -1}), "cfg_scale");
  EXPECT_EQ(fault_in({.text = "a", .steps = 0}), "steps");
  EXPECT_NO_THROW(validate_options({.cfg_scale = 1.5, .steps = 5, .speed = 4}));
}

TEST(AudioFormat, ComesFromTheNameOrTheExtensionInAnyCase) {
  for (const AudioFormat format : kAudioFormats) {
    EXPECT_EQ(parse_audio_format(to_string(format)), format);
    EXPECT_EQ(choose_audio_format("a.b/c.d." + std::string(to_string(format)), std::nullopt), format);
  }
  EXPECT_EQ(parse_audio_format("RAW"), AudioFormat::pcm);
  EXPECT_EQ(choose_audio_format("A.OGG", AudioFormat::opus), AudioFormat::opus);
  EXPECT_EQ(choose_audio_format("a.mp3/b", std::nullopt), AudioFormat::wav);
  EXPECT_EQ(choose_audio_format("a.bin", AudioFormat::flac), AudioFormat::flac);
}

TEST(AudioFormat, IsNeverGuessed) {
  const auto refusal = [](const std::function<void()>& action) {
    return error_from(ErrorCode::invalid_request, action);
  };
  EXPECT_THAT(refusal([] { parse_audio_format("wma"); }), HasSubstr("wav, mp3"));
  EXPECT_THAT(refusal([] { choose_audio_format("a.wma", std::nullopt); }), HasSubstr("a.wma"));
  EXPECT_THAT(refusal([] { choose_audio_format("a.wav", AudioFormat::mp3); }), HasSubstr("a.wav"));
}

TEST(Placement, NamesAreReadExactly) {
  EXPECT_EQ(parse_device("auto"), std::nullopt);
  EXPECT_EQ(parse_device("cpu"), kHost);
  EXPECT_EQ(to_string(parse_device("cuda").value()), "cuda:0");
  EXPECT_EQ(to_string(parse_device("cuda:12").value()), "cuda:12");
  for (const char* bad : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"}) {
    EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { parse_device(bad); }), HasSubstr("cuda:N"));
  }
  EXPECT_EQ(parse_quantization("4"), Quantization::four_bits);
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [] { parse_quantization("0"); }), HasSubstr("8, 4 or none"));
}

TEST(Blame, LeavesAFullDiskWhatItIs) {
  EXPECT_EQ(blame("image", Error({.code = ErrorCode::not_found})).code(), ErrorCode::invalid_request);
  EXPECT_EQ(blame("image", Error({.code = ErrorCode::disk_full})).code(), ErrorCode::disk_full);
}

}  // namespace
}  // namespace kinevox
