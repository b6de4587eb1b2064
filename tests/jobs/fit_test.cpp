#include "jobs/fit.h"

#include <gtest/gtest.h>

namespace kinevox {
namespace {

using enum ModelKind::Variant;

// The field that check_fit() refuses, or "".
std::string misfit(const SpeechRequest& request, ModelKind kind) {
  try {
    check_fit(request, kind, "the-model");
    return "";
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::invalid_request);
    return error.details().field;
  }
}

TEST(Fit, WhatOthersRefuseIsWhatCallsForQwen3Tts) {
  const std::vector<std::pair<std::string, SpeechRequest>> requests = {
      {"ref_audio", {.ref_audio = "me.wav"}},
      {"ref_text", {.ref_text = "Hello."}},
      {"instruct", {.instruct = "Slowly."}},
      {"top_k", {.sampling = {.top_k = 0}}},
      {"top_p", {.sampling = {.top_p = 1}}},
      {"subtalker_temperature", {.subtalker = {.temperature = 0}}},
      {"subtalker_top_k", {.subtalker = {.top_k = 1}}},
      {"subtalker_top_p", {.subtalker = {.top_p = 1}}},
      {"repetition_penalty", {.repetition_penalty = 1}},
      {"", {.seed = 1, .quantize = Quantization::none, .device = kHost}}};
  for (const auto& [field, request] : requests) {
    EXPECT_EQ(misfit(request, {piper}), field);
    EXPECT_EQ(misfit(request, {vibevoice}), field);
    EXPECT_EQ(needs_of(request).qwen3_tts, !field.empty()) << field;
  }
}

TEST(Fit, VibeVoicesOptionsAreItsAlone) {
  const std::vector<std::pair<std::string, SpeechRequest>> requests = {
      {"cfg_scale", {.cfg_scale = 1}}, {"steps", {.steps = 5}}, {"solver", {.solver = Solver::sde}}};
  for (const auto& [field, request] : requests) {
    EXPECT_TRUE(needs_of(request).vibevoice);
    EXPECT_EQ(misfit(request, {vibevoice}), "");
    for (const auto variant : {piper, base, custom_voice, voice_design}) EXPECT_EQ(misfit(request, {variant}), field);
  }
}

TEST(Fit, SomeOptionsRuleOutOnlyPiperOrOnlyVibeVoice) {
  const auto misfits = [](const SpeechRequest& request) {
    EXPECT_EQ(needs_of(request).no_piper, !misfit(request, {piper}).empty());
    EXPECT_EQ(needs_of(request).no_vibevoice, !misfit(request, {vibevoice}).empty());
    return misfit(request, {piper}) + "," + misfit(request, {vibevoice}) + "," + misfit(request, {base});
  };
  EXPECT_EQ(misfits({.quantize = Quantization::eight_bits}), "quantize,,");
  EXPECT_EQ(misfits({.max_tokens = 9}), "max_tokens,,");
  EXPECT_EQ(misfits({.sampling = {.temperature = 0}}), ",temperature,");
  EXPECT_EQ(misfits({.language = "en"}), ",language,");
  EXPECT_EQ(misfits({.language = "Auto"}), ",,");
}

TEST(Fit, OnlyALanguageOtherThanEnglishCallsForQwen3Tts) {
  for (const char* language : {"auto", "English", "en", "en-GB", "en_US"}) {
    EXPECT_FALSE(needs_of({.language = language}).qwen3_tts) << language;
  }
  for (const char* language : {"german", "es", "zh-CN"}) EXPECT_TRUE(needs_of({.language = language}).qwen3_tts);
}

TEST(Fit, EachVariantTakesItsOwnWayToAVoice) {
  const auto misfits = [](ModelKind kind) {
    return misfit({.ref_audio = "me.wav"}, kind) + "," + misfit({.voice = "ryan"}, kind) + "," +
           misfit({.instruct = "Slowly."}, kind);
  };
  EXPECT_EQ(misfits({base}), ",voice,instruct");
  EXPECT_EQ(misfits({custom_voice}), "ref_audio,,");
  EXPECT_EQ(misfits({.variant = custom_voice, .small = true}), "ref_audio,,instruct");
  EXPECT_EQ(misfits({voice_design}), "ref_audio,voice,");
}

TEST(Fit, ASpeakerNeedsAPiperVoiceThatWasNamedOnce) {
  EXPECT_EQ(misfit({.voice = "a.onnx", .speaker = "1"}, {piper}), "");
  EXPECT_EQ(misfit({.speaker = "1"}, {piper}), "speaker");
  EXPECT_EQ(misfit({.model = "m", .speaker = "ryan"}, {custom_voice}), "speaker");
  EXPECT_EQ(misfit({.model = "a.onnx", .voice = "b.onnx"}, {piper}), "voice");
}

}  // namespace
}  // namespace kinevox
