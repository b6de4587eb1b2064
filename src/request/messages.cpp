#include "request/messages.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <tuple>
#include <type_traits>

namespace kinevox {
namespace {

using Json = nlohmann::json;

template <class T, class Type>
concept MaybeConst = std::is_same_v<std::remove_const_t<T>, Type>;

// A struct travels as the list of its members. A structured binding must name them all, so a member that is added to a
// struct and not here fails to compile.
#define KINEVOX_MEMBERS(Type, ...)             \
  auto members(MaybeConst<Type> auto& value) { \
    auto& [__VA_ARGS__] = value;               \
    return std::tie(__VA_ARGS__);              \
  }

KINEVOX_MEMBERS(Device, kind, index)
KINEVOX_MEMBERS(Error::Details, code, field, cause, remedy)
KINEVOX_MEMBERS(SamplingOptions, temperature, top_k, top_p)
KINEVOX_MEMBERS(SpeechRequest, text, model, voice, speaker, instruct, language, ref_audio, ref_text, conditioning_cache,
                normalize, sampling, subtalker, repetition_penalty, max_tokens, cfg_scale, steps, solver, seed,
                quantize, device, engine, format, sample_rate, speed)
KINEVOX_MEMBERS(SpeechModel, family, name, path, codec, tokenizer, presets)
KINEVOX_MEMBERS(SpeechProgress, fraction, duration)
KINEVOX_MEMBERS(SpeechTimings, load, first_audio, synthesis)
KINEVOX_MEMBERS(SpeechResult, model, voice, speaker, engine, device, quantize, sample_rate, duration, truncated, pieces,
                retries, peak_memory_bytes, timings)
KINEVOX_MEMBERS(SpeechStart, device, sample_rate, voice)
KINEVOX_MEMBERS(LoadOrder, model, device, quantize)
KINEVOX_MEMBERS(SpeakOrder, request, model, output_name, more_text)
KINEVOX_MEMBERS(MoreText, text, last)
KINEVOX_MEMBERS(CheckOrder, request, languages, model)
KINEVOX_MEMBERS(PreviewOrder, request, model)
KINEVOX_MEMBERS(SpeechPreview, text, pieces)
KINEVOX_MEMBERS(InspectOrder, recording, transcript)
KINEVOX_MEMBERS(InspectedRecording, duration)
KINEVOX_MEMBERS(Fraction, numerator, denominator)
KINEVOX_MEMBERS(Size, width, height)
KINEVOX_MEMBERS(ConditioningImage, path, frame, strength, name)
KINEVOX_MEMBERS(Lora, path, strength, name)
KINEVOX_MEMBERS(Guidance, steps, negative_prompt, cfg_scale, audio_cfg_scale, stg_scale)
KINEVOX_MEMBERS(Control, video, type, strength, lora, one_stage)
KINEVOX_MEMBERS(Retake, clip, start, end, tracks)
KINEVOX_MEMBERS(Extension, clip, at)
KINEVOX_MEMBERS(Bridge, clip, next_clip)
KINEVOX_MEMBERS(VideoRequest, prompt, model, text_encoder, images, audio, control, retake, extension, bridge, loras,
                guidance, resolution, aspect, size, seconds, predict_seconds, frames, fps, seed, embeddings,
                save_embeddings, enhance, cloud_embeddings, metadata, camera_motion, sound, device, engine, quantize,
                quantize_text, memory_limit, allow_low_memory)
KINEVOX_MEMBERS(VideoModel, version, name, transformer, video_vae, audio_vae, upscaler, text_encoder, duration_head,
                guided, distilled_lora, control_lora, depth_model, mlx_repack, text_projection, quantization,
                text_quantization)
KINEVOX_MEMBERS(VideoFormat, width, height, frames, fps)
KINEVOX_MEMBERS(VideoPlan, device, blocks, resident_blocks, pinned, tile_size, available_bytes, peak_bytes,
                pinned_bytes, kept_bytes, kept_text_bytes, quantization, text_quantization, loads_ahead)
KINEVOX_MEMBERS(PlannedVideo, format, plan, window, parts)
KINEVOX_MEMBERS(VideoProgress, phase, done, total, part, parts, fraction)
KINEVOX_MEMBERS(VideoTimings, prompt, load, denoise, decode)
KINEVOX_MEMBERS(LoraMatch, name, strength, matched, tensors)
KINEVOX_MEMBERS(FrameSpan, first, end)
KINEVOX_MEMBERS(VideoResult, model, planned, span, loras, sound, prompt_encoded, peak_memory_bytes, timings,
                enhanced_prompt, encoder)
KINEVOX_MEMBERS(PlanVideoOrder, request, model, capacity, keep_warm)
KINEVOX_MEMBERS(VideoOrder, request, model, output_name, keep_warm, preview)
KINEVOX_MEMBERS(EnhanceRequest, prompt, purpose, image, model, seed, device, engine, quantize, memory_limit,
                allow_low_memory)
KINEVOX_MEMBERS(EnhanceOrder, request, model)
KINEVOX_MEMBERS(EnhancedPrompt, text)
KINEVOX_MEMBERS(ImportEmbeddingsOrder, pickle, prompt, model)
KINEVOX_MEMBERS(ImageRequest, prompt, model, image, strength, size, aspect, steps, seed, format, quality, metadata,
                device, engine, memory_limit)
KINEVOX_MEMBERS(ImageModel, name, folder)
KINEVOX_MEMBERS(PlannedImage, size, steps, plan)
KINEVOX_MEMBERS(ImageResult, model, planned, peak_memory_bytes, timings)
KINEVOX_MEMBERS(PlanImageOrder, request, model, capacity, keep_warm)
KINEVOX_MEMBERS(ImageOrder, request, model, output_name, keep_warm)
KINEVOX_MEMBERS(WhisperModel, name, folder)
KINEVOX_MEMBERS(ListenerChoice, model, device, engine)
KINEVOX_MEMBERS(TranscriptionRequest, audio, language, prompt, timing, listener)
KINEVOX_MEMBERS(TimedWord, text, start, end, offset)
KINEVOX_MEMBERS(TranscriptSegment, text, start, end, words, tokens, window_start, log_probability, no_speech)
KINEVOX_MEMBERS(Transcript, text, language, language_name, duration, segments, model, engine, device, load_seconds,
                seconds, peak_memory_bytes)
KINEVOX_MEMBERS(SpokenPiece, audio, text, spoken, language, time_words)
KINEVOX_MEMBERS(SpeechFault, kind, expected, heard)
KINEVOX_MEMBERS(Verdict, faults, unchecked, heard, mismatch, duration, words)
KINEVOX_MEMBERS(LoadWhisperOrder, model, device)
KINEVOX_MEMBERS(TranscribeOrder, request, whisper)
KINEVOX_MEMBERS(VerifyOrder, piece, whisper)
KINEVOX_MEMBERS(BookLine, text, spoken, speaker, pause)
KINEVOX_MEMBERS(BookChapter, title, first_line)
KINEVOX_MEMBERS(Role, speaker, voice)
KINEVOX_MEMBERS(Book, title, author, chapters, lines, cast, warnings)
KINEVOX_MEMBERS(Reader, speaker, request, model)
KINEVOX_MEMBERS(ReadBookOrder, text, file, format, readers)
KINEVOX_MEMBERS(TimedLine, start, end, words)
KINEVOX_MEMBERS(BookPiece, line, file, heard)
KINEVOX_MEMBERS(JoinBookOrder, title, author, chapters, pieces, format, sample_rate, speed, output_name)
KINEVOX_MEMBERS(JoinedBook, sample_rate, duration, lines)
KINEVOX_MEMBERS(MediaInfo, size, fps, duration, sound, waveform)
KINEVOX_MEMBERS(DescribeMediaOrder, file, waveform)
KINEVOX_MEMBERS(Cue, text, start, end, speaker)
KINEVOX_MEMBERS(SubtitleOrder, clip, cues, language, output_name)
KINEVOX_MEMBERS(StillOrder, file, seconds, longest_side, drawn_as, depth_model)
KINEVOX_MEMBERS(Still, jpeg)
KINEVOX_MEMBERS(SurveyOrder, engine_only)
KINEVOX_MEMBERS(Warning, text)
KINEVOX_MEMBERS(Fatal, error)
KINEVOX_MEMBERS(WorkerMemory, resident_bytes, active_bytes, cache_bytes, peak_bytes, driver_bytes, recommended_bytes,
                footprint_bytes)
KINEVOX_MEMBERS(Pulse, memory, stalled)
KINEVOX_MEMBERS(WorkerSurvey::Gpu, device, name, total_bytes, uuid)
KINEVOX_MEMBERS(WorkerSurvey, engine, version, cpu_kernels, threads, gpus, driver_found, gpu_obstacle, formats,
                phonemes, problems)
#undef KINEVOX_MEMBERS

template <class T>
requires std::is_empty_v<T> std::tuple<> members(T& /*value*/) { return {}; }

// JSON holds only Unicode, so each byte travels as the code point of the same number.
std::string widen(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    if (byte >= 0x80) text += static_cast<char>(0xC0 | byte >> 6);
    text += static_cast<char>(byte >= 0x80 ? byte & 0xBF : byte);
  }
  return text;
}

std::string narrow(std::string_view text) {
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const unsigned char first = text[i];
    bytes += static_cast<char>(first >= 0x80 ? first << 6 | (text.at(++i) & 0x3F) : first);
  }
  return bytes;
}

template <class T, template <class...> class Template>
constexpr bool kIs = false;
template <class... Arguments, template <class...> class Template>
constexpr bool kIs<Template<Arguments...>, Template> = true;

template <class T>
Json pack(const T& value) {
  if constexpr (std::is_same_v<T, Device>) {
    // Only a server tells the parts of a divided CPU apart.
    if (value.kind == Device::Kind::cpu && value != kHost) return pack(kHost);
  }
  if constexpr (std::is_scalar_v<T>) {
    return value;
  } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::filesystem::path>) {
    return widen(std::string(value));
  } else if constexpr (kIs<T, std::optional>) {
    return value ? pack(*value) : Json();
  } else if constexpr (kIs<T, std::vector>) {
    Json list = Json::array();
    for (const auto& element : value) list.push_back(pack(element));
    return list;
  } else {
    return std::apply([](const auto&... member) { return Json::array({pack(member)...}); }, members(value));
  }
}

template <class T>
void unpack(const Json& json, T& value) {
  if constexpr (std::is_scalar_v<T>) {
    json.get_to(value);
  } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::filesystem::path>) {
    value = narrow(json.get_ref<const std::string&>());
  } else if constexpr (kIs<T, std::optional>) {
    if (!json.is_null()) unpack(json, value.emplace());
  } else if constexpr (kIs<T, std::vector>) {
    for (const Json& element : json) unpack(element, value.emplace_back());
  } else {
    std::size_t next = 0;
    std::apply([&](auto&... member) { (unpack(json.at(next++), member), ...); }, members(value));
  }
}

template <class Message>
std::string encode_message(const Message& message) {
  Json body = std::visit([](const auto& alternative) { return pack(alternative); }, message);
  return Json{{"type", message.index()}, {"body", std::move(body)}}.dump();
}

template <class Message, std::size_t Type = 0>
Message unpack_message(const Json& json) {
  if constexpr (Type == std::variant_size_v<Message>) {
    throw std::out_of_range("its type is unknown");
  } else {
    if (json.at("type").get<std::size_t>() != Type) return unpack_message<Message, Type + 1>(json);
    std::variant_alternative_t<Type, Message> body;
    unpack(json.at("body"), body);
    return body;
  }
}

template <class Message>
Message decode_message(std::string_view json) {
  const auto unreadable = [](const std::exception& error) {
    return Error({.code = ErrorCode::internal,
                  .cause = fmt::format("Kinevox and its worker do not understand each other ({}).", error.what()),
                  .remedy = "Build or install both again, from the same version."});
  };
  try {
    return unpack_message<Message>(Json::parse(json));
  } catch (const Json::exception& error) {
    throw unreadable(error);
  } catch (const std::out_of_range& error) {
    throw unreadable(error);
  }
}

}  // namespace

std::string encode(const Order& order) { return encode_message(order); }
std::string encode(const Reply& reply) { return encode_message(reply); }

Order decode_order(std::string_view json) { return decode_message<Order>(json); }
Reply decode_reply(std::string_view json) { return decode_message<Reply>(json); }

}  // namespace kinevox
