#include "jobs/talk_service.h"

#include <unistd.h>

#include <algorithm>

#include "base/held_file.h"
#include "jobs/speech_length.h"
#include "jobs/talk_subtitles.h"
#include "jobs/wav_header.h"
#include "request/checks.h"
#include "request/cloud.h"

namespace kinevox {
namespace {

constexpr const char* kDefaultPrompt =
    "The person in the picture looks into the camera and speaks. Their lips move in time with every word, with natural "
    "expressions, blinks and small movements of the head. The camera is still, and the light and the background stay "
    "as they are.";

constexpr const char* kSpeechName = "the speech";
constexpr const char* kClipName = "the clip";
constexpr double kSpeechShare = 0.1;  // Of the progress.

void check(const TalkRequest& request) {
  const VideoRequest& video = request.video;
  if (is_for_cloud(video)) {
    throw refusal("engine", "The LTX cloud makes no talking clips.",
                  "Make the speech first, and give it as the audio of a video with the photo.");
  }
  if (video.images.empty()) throw refusal("image", "There is no photo of who is to talk.", "Give one as the image.");
  if (request.speech && video.audio) {
    throw refusal("audio", "There is both a text to say and speech that is already made.", "Give one.");
  }
  if (!request.speech && !video.audio) {
    throw refusal("text", "There is nothing to say.", "Give the text, or speech that is already made as the audio.");
  }
  if (video.seconds || video.predict_seconds || video.frames) {
    throw refusal(video.frames ? "frames" : "seconds", "A talking clip is as long as its speech.", "Leave it out.");
  }
}

SpeechRequest speech_of(const TalkRequest& request) {
  SpeechRequest speech = *request.speech;
  speech.format = AudioFormat::wav;  // It loses no sample, and adds none.
  return speech;
}

VideoRequest clip_of(const TalkRequest& request, const std::optional<HeldFile>& speech) {
  VideoRequest video = request.video;
  if (video.prompt.empty() && !video.embeddings) video.prompt = kDefaultPrompt;
  if (speech) video.audio = speech->path();
  return video;
}

HeldFile private_file(const char* name) { return HeldFile::in_folder(std::filesystem::temp_directory_path(), name); }

// It stands in for the speech, so that the plan and the refusals are those of the true request. It is all a hole.
HeldFile silence(double seconds) {
  constexpr int kRate = 8000;
  constexpr double kMostSamples = 2e9;  // Of a WAV file.
  const auto bytes = 2 * static_cast<std::size_t>(std::min(seconds * kRate, kMostSamples));
  const std::string header = wav_header(kRate, bytes);
  HeldFile file = private_file(kSpeechName);
  write_all(file.descriptor(), header, kSpeechName);
  if (::ftruncate(file.descriptor(), static_cast<off_t>(header.size() + bytes)) != 0) {
    throw io_error("write", kSpeechName);
  }
  return file;
}

// Runs `work`, with its errors changed by `reword`.
template <class Work, class Reword>
auto reworded(const Work& work, const Reword& reword) {
  try {
    return work();
  } catch (const WorkerLost&) {
    throw;
  } catch (const Error& error) {
    Error::Details details = error.details();
    reword(details);
    throw Error(details);
  }
}

// In a talk, `model` is the clip's.
void in_speech(Error::Details& error) {
  if (error.field == "model") error.field = "speech_model";
}

// The caller gave a text, and knows of no file.
auto in_clip(const std::optional<HeldFile>& speech) {
  return [&speech](Error::Details& error) {
    if (!speech) return;
    if (error.field == "audio") error.field = "text";
    const std::string path = speech->path();
    if (const std::size_t at = error.cause.find(path); at != std::string::npos) {
      error.cause.replace(at, path.size(), at == 0 ? "The speech" : kSpeechName);
    }
  };
}

}  // namespace

TalkOutline TalkService::outline(const TalkRequest& request, const std::stop_token& stop) const {
  check(request);
  TalkOutline outline;
  std::optional<HeldFile> stand_in;
  if (request.speech) {
    outline.speech = reworded([&] { return speech_.outline(speech_of(request), stop); }, in_speech);
    stand_in = silence(estimate_seconds(*request.speech));
  }
  if (request.subtitles) reworded([&] { TalkSubtitles(runtime_, request).check(stop); }, in_speech);
  const VideoRequest clip = clip_of(request, stand_in);
  outline.video = reworded([&] { return video_.outline(clip, stop); }, in_clip(stand_in));
  outline.prompt = clip.prompt;
  return outline;
}

TalkResult TalkService::make(const TalkRequest& request, int output, const std::string& output_name,
                             const TalkEvents& events, const Run& run) const {
  events.planned(outline(request, run.stop));
  TalkResult result;
  std::optional<HeldFile> speech;
  VideoJobEvents clip_events = events.clip;
  std::optional<TalkSubtitles> subtitles;
  if (request.subtitles) subtitles.emplace(runtime_, request);
  if (request.speech) {
    video_.fetch(request.video);  // A download that fails must cost no speech.
    speech = private_file(kSpeechName);
    const auto speaking = [&](SpeechProgress now) {
      now.fraction *= kSpeechShare;
      events.speaking(now);
    };
    const SpeechEvents heard{.progress = speaking, .warning = events.clip.video.warning};
    const SpeechOutput file{speech->descriptor(), kSpeechName};
    const auto speak = [&] {
      return subtitles ? subtitles->speak(file, heard, run) : speech_.speak(speech_of(request), file, heard, run);
    };
    result.speech = reworded(speak, in_speech);
    clip_events.video.progress = [&](VideoProgress now) {
      now.fraction = kSpeechShare + (1 - kSpeechShare) * now.fraction;
      events.clip.video.progress(now);
    };
  } else if (subtitles) {
    subtitles->listen({.warning = events.clip.video.warning}, run);
  }
  const VideoRequest clip = clip_of(request, speech);
  const std::optional<HeldFile> bare = subtitles ? std::optional(private_file(kClipName)) : std::nullopt;
  const auto render = [&] {
    return video_.make(clip, bare ? bare->descriptor() : output, bare ? kClipName : output_name, clip_events, run);
  };
  result.video = reworded(render, in_clip(speech));
  if (subtitles) subtitles->add_to(bare->path(), output, output_name, run);
  return result;
}

}  // namespace kinevox
