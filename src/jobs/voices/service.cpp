#include "jobs/voices/service.h"

#include <fmt/core.h>

#include <array>
#include <fstream>
#include <utility>

#include "base/held_file.h"
#include "base/utc.h"
#include "base/wording.h"
#include "hub/hash.h"
#include "jobs/fit.h"
#include "jobs/listener.h"
#include "jobs/speech_service.h"
#include "jobs/voices/name.h"
#include "jobs/voices/store.h"
#include "request/checks.h"

namespace kinevox {
namespace {

// About seven seconds: enough to know a speaker by, and short, since every piece's prompt carries it.
constexpr const char* kDesignText =
    "Good morning! I walked along the river today, and the bridge was quiet. Shall we go there together?";

std::string read_given(const GivenFile& file, std::size_t limit) {
  std::string content;
  std::ifstream stream(file.path, std::ios::binary);
  for (std::array<char, 65536> buffer{}; stream && content.size() <= limit;) {
    content.append(buffer.data(), stream.read(buffer.data(), buffer.size()).gcount());
  }
  if (!stream.is_open() || stream.bad()) throw blame(file.field, io_error("read", file.label));
  if (content.size() <= limit) return content;
  throw Error({.code = ErrorCode::too_large,
               .field = file.field,
               .cause = fmt::format("{} is larger than {} MiB.", file.label, limit >> 20),
               .remedy = "Give 3 to 15 seconds of sound, with no video."});
}

void check_words(const char* field, const std::optional<std::string>& words, std::size_t limit) {
  if (words && is_blank(*words)) throw refusal(field, "It is empty.", "Give some words, or leave the option out.");
  if (words && words->size() > limit) {
    throw refusal(field, fmt::format("It is longer than {} bytes.", limit), "Shorten it.");
  }
}

SpeechRequest request_for(const NewVoice& wanted, const VoiceDesign& design) {
  check_words("describe", design.description, kMaxPromptBytes);
  check_words("text", wanted.text, kMaxDesignTextBytes);
  if (!wanted.text && !may_be_english(design.language.value_or("auto"))) {
    throw refusal("text", "A designed voice speaks a sample once, and the default sample is in English.",
                  "Give a sentence or two in that language as the text.");
  }
  // Left as it is, the text is also the transcript.
  return {.text = wanted.text.value_or(kDesignText),
          .model = design.model,
          .instruct = design.description,
          .language = design.language,
          .normalize = false,
          .seed = design.seed,
          .device = design.device,
          .engine = design.engine};
}

}  // namespace

SavedVoice VoiceService::add(const NewVoice& wanted, const GivenFile& recording, const Run& run) const {
  if (wanted.text && wanted.transcribe == true) {
    throw refusal("transcribe", "The recording's words are given already.", "Leave out one of the two.");
  }
  SavedVoice voice = begin(wanted);
  voice.extension = plain_extension(recording.label);
  const auto complete = [&](SavedVoice& kept, const std::filesystem::path& copy) {
    if (!wanted.text && wanted.transcribe != false) transcribe(kept, wanted, copy, recording, run);
  };
  return keep(std::move(voice), read_given(recording, kMaxVoiceRecordingBytes), recording, wanted.replace, run.stop,
              complete);
}

SavedVoice VoiceService::import_file(const GivenFile& file, const std::optional<std::string>& name, bool replace,
                                     const std::stop_token& stop) const {
  const std::string content = read_given(file, kMaxVoiceFileBytes);
  VoiceFile found;
  try {
    found = read_voice_file(content, file.label);
  } catch (const Error& error) {
    throw blame(file.field, error);
  }
  found.voice.name = free_name(name.value_or(found.voice.name), replace);
  const GivenFile source{.label = "The recording in " + file.label, .field = file.field};
  return keep(std::move(found.voice), found.recording, source, replace, stop);
}

SavedVoice VoiceService::design(const NewVoice& wanted, const VoiceDesign& design, const SpeechEvents& events,
                                const Run& run) const {
  const SpeechRequest request = request_for(wanted, design);
  SavedVoice voice = begin(wanted);
  if (design.model &&
      runtime_.models().describe_speech(*design.model).kind.variant != ModelKind::Variant::voice_design) {
    throw refusal("model", fmt::format("{} cannot design a voice.", *design.model),
                  "Use a VoiceDesign model, such as qwen3-tts-1.7b-voicedesign, or name no model.");
  }
  const HeldFile speech = HeldFile::in_memory();
  try {
    SpeechService(runtime_).speak(request, {speech.descriptor(), "the recording"}, events, run);
  } catch (const Error& error) {
    if (error.details().field == "instruct") throw blame("describe", error);
    throw;
  }
  voice.transcript = request.text;
  voice.description = design.description;
  voice.extension = ".wav";
  const GivenFile source{.label = "The speech that the model made", .field = "describe"};
  return keep(std::move(voice), read_file(speech.path()), source, wanted.replace, run.stop);
}

std::string VoiceService::free_name(const std::string& name, bool replace) const {
  std::string plain = checked_voice_name(name);
  const ListedModel* served = runtime_.models().find_served(plain);
  if (served != nullptr && served->kind.variant == ModelKind::Variant::piper) {
    throw refusal("name", fmt::format("'{}' is a Piper voice on this server.", plain), "Choose another name.");
  }
  if (!replace) check_voice_is_new(plain);
  return plain;
}

SavedVoice VoiceService::begin(const NewVoice& wanted) const {
  check_words("text", wanted.text, kMaxPromptBytes);
  check_words("consent", wanted.consent, kMaxPromptBytes);
  return {.name = free_name(wanted.name, wanted.replace),
          .created_at = static_cast<std::int64_t>(unix_seconds()),
          .transcript = wanted.text,
          .consent = wanted.consent};
}

double VoiceService::inspect(const SavedVoice& voice, const std::filesystem::path& copy, const GivenFile& source,
                             const std::stop_token& stop) const {
  try {
    // A designed voice's transcript is what its model read, at whatever pace was described.
    const InspectOrder order{.recording = copy, .transcript = voice.description ? std::nullopt : voice.transcript};
    return runtime_.workers().clerk(kTorch)->inspect(order, {.stop = stop, .may_kill = false}).duration;
  } catch (const Error& error) {
    auto [code, field, cause, remedy] = error.details();
    if (code != ErrorCode::invalid_request) throw;
    if (cause.starts_with(copy.string())) cause.replace(0, copy.string().size(), printable(source.label));
    throw refusal(field == "ref_text" && !source.path.empty() ? "text" : source.field, cause, remedy);
  }
}

// A wrong transcript makes a worse clone than none, so one is kept only if Whisper has no doubts and it fits.
void VoiceService::transcribe(SavedVoice& voice, const NewVoice& wanted, const std::filesystem::path& copy,
                              const GivenFile& source, const Run& run) const {
  try {
    if (const WhisperModel model = find_whisper(runtime_.models(), wanted.listener); model.folder.empty()) {
      run.events.notice(fmt::format("Writing down its words takes {}. --no-transcribe does without.", model.name));
    }
    bool sure = true;
    const SpeechEvents events{.warning = [&](const std::string&) { sure = false; }};
    voice.transcript = kinevox::transcribe(runtime_, {.audio = copy, .listener = wanted.listener}, events, run).text;
    try {
      inspect(voice, copy, source, run.stop);
    } catch (const Error& error) {
      if (error.details().field != "text") throw;
      sure = false;
    }
    if (!sure || is_blank(*voice.transcript)) {
      throw refusal(source.field, "Whisper could not make out the recording's words.",
                    "Give them as the text, or a clearer recording.");
    }
  } catch (const Error& error) {
    if (wanted.transcribe == true || error.code() == ErrorCode::cancelled) throw;
    voice.transcript.reset();
    run.events.notice(fmt::format("The voice has no transcript, which would make a closer clone. {}", error.what()));
  }
}

SavedVoice VoiceService::keep(SavedVoice voice, std::string_view recording, const GivenFile& source, bool replace,
                              const std::stop_token& stop,
                              const std::function<void(SavedVoice&, const std::filesystem::path&)>& complete) const {
  // What the worker checks there is what is kept, and a refusal leaves nothing on the disk.
  const HeldFile copy = HeldFile::in_memory();
  write_all(copy.descriptor(), recording, "the recording");
  voice.duration = inspect(voice, copy.path(), source, stop);
  if (complete) complete(voice, copy.path());
  voice.bytes = recording.size();
  voice.sha256 = sha256(recording);
  save_voice(voice, recording, replace);
  return voice;
}

}  // namespace kinevox
