#include "jobs/book/plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/wording.h"
#include "request/checks.h"

namespace kinevox {
namespace {

constexpr std::size_t kSampleBytes = 4000;

using Samples = std::map<std::string, std::string>;  // The start of each speaker's words.

Samples samples_of(const Book& book) {
  Samples samples;
  for (const BookLine& line : book.lines) {
    if (std::string& sample = samples[line.speaker]; sample.size() < kSampleBytes) sample += line.text + " ";
  }
  return samples;
}

void check_cast(const std::vector<Role>& cast, const Samples& samples) {
  std::vector<std::string> speakers;
  for (const auto& [speaker, sample] : samples) speakers.push_back(speaker);
  for (const Role& role : cast) {
    if (std::ranges::any_of(speakers, [&](const std::string& one) { return same_name(one, role.speaker); })) continue;
    throw refusal("cast", fmt::format("The script has no speaker called '{}'.", printable(role.speaker)),
                  suggest(role.speaker, speakers) + "Start a speaker's lines with the name and a colon.");
  }
}

const Role* find_role(const std::vector<Role>& cast, const std::string& speaker) {
  const auto found = std::ranges::find_if(cast, [&](const Role& role) { return same_name(role.speaker, speaker); });
  return found == cast.end() ? nullptr : &*found;
}

// The narrator's model speaks if it has the voice. VOICE#SPEAKER is one of the people in a Piper voice.
std::unique_ptr<BookVoice> cast_voice(Runtime& runtime, SpeechRequest request, const std::string& voice,
                                      const std::stop_token& stop) {
  request.voice = voice;
  request.speaker = request.instruct = request.ref_text = std::nullopt;
  request.ref_audio.reset();
  if (const std::size_t mark = voice.rfind('#'); mark != std::string::npos) {
    const std::string name = voice.substr(0, mark);
    if (is_piper_voice(name) || runtime.models().find_served(name) != nullptr) {
      request.model.reset();
      request.voice = name;
      request.speaker = voice.substr(mark + 1);
    }
  }
  try {
    return std::make_unique<BookVoice>(runtime, request, stop);
  } catch (const Error& error) {
    if (!request.model || error.code() != ErrorCode::invalid_request || error.details().field != "voice") throw;
  }
  request.model.reset();
  return std::make_unique<BookVoice>(runtime, request, stop);
}

class Planner {
 public:
  Planner(Runtime& runtime, const BookRequest& request, const std::stop_token& stop)
      : runtime_(runtime), request_(request), stop_(stop), narration_(request.speech) {
    narration_.text.clear();
  }

  BookPlan plan(bool fetch) && {
    // A first reading tells who speaks, and in what script. Their models then decide how words are spelled out.
    choose_voices(read_all({{.request = narration_}}));
    if (fetch) {
      for (const auto& voice : plan_.voices) voice->fetch(stop_);
    }
    std::vector<Reader> readers = {plan_.voices.front()->reader("")};
    for (const auto& [speaker, voice] : voice_of_) {
      if (!speaker.empty()) readers.push_back(voice->reader(speaker));
    }
    plan_.book = read_all(std::move(readers));
    for (const BookLine& line : plan_.book.lines) plan_.lines.push_back({.voice = voice_of_.at(line.speaker)});
    for (const LineEdit& edit : request_.edits) apply(edit);
    if (!uncast_.empty()) {
      plan_.book.warnings.push_back(
          fmt::format("No voice is named for {}, so the narrator's reads those lines.", fmt::join(uncast_, ", ")));
    }
    return std::move(plan_);
  }

 private:
  Book read(const ReadBookOrder& order) const {
    return runtime_.workers().clerk(kTorch)->read_book(order, {.stop = stop_, .may_kill = false});
  }

  Book read_all(std::vector<Reader> readers) const {
    return read({request_.speech.text, request_.document, request_.text_format.value(), std::move(readers)});
  }

  void choose_voices(const Book& book) {
    const Samples samples = samples_of(book);
    if (samples.size() > kMaxRoles + 1) {
      throw refusal("text", fmt::format("The script has more than {} speakers.", kMaxRoles), "Split it into parts.");
    }
    check_cast(request_.cast, samples);
    std::map<std::string, std::vector<std::string>> speakers_of;  // By voice. The narrator's is empty, and so first.
    for (const auto& [speaker, sample] : samples) {
      const Role* role = find_role(request_.cast, speaker);
      if (role == nullptr) role = find_role(book.cast, speaker);
      const bool narrates = speaker.empty() || same_name(speaker, "narrator");
      if (role == nullptr && !narrates) uncast_.push_back(printable(speaker));
      speakers_of[role != nullptr ? role->voice : ""].push_back(speaker);
    }
    plan_.narrated = speakers_of.contains("");
    for (const auto& [voice, speakers] : speakers_of) {
      add_voice(voice, speakers.front(), samples.at(speakers.front()));
      for (const std::string& speaker : speakers) voice_of_[speaker] = plan_.voices.back().get();
    }
  }

  void add_voice(const std::string& voice, const std::string& speaker, const std::string& sample) {
    SpeechRequest request = narration_;
    request.text = sample;
    try {
      plan_.voices.push_back(voice.empty() ? std::make_unique<BookVoice>(runtime_, request, stop_)
                                           : cast_voice(runtime_, request, voice, stop_));
    } catch (const WorkerLost&) {
      throw;
    } catch (const Error& error) {
      Error::Details details = error.details();
      if (voice.empty() || details.code == ErrorCode::cancelled) throw;
      if (details.field == "voice" || details.field == "model" || details.field == "speaker") details.field = "cast";
      details.cause = fmt::format("The voice of {}: {}", printable(speaker), details.cause);
      throw Error(details);
    }
  }

  // The new text stays one line, so that the others keep their indexes.
  void apply(const LineEdit& edit) {
    check_range("edits", std::optional(edit.index), 0, static_cast<int>(plan_.lines.size()) - 1, " as a line's index");
    PlannedLine& planned = plan_.lines[edit.index];
    planned.round = edit.round;
    BookLine& line = plan_.book.lines[edit.index];
    if (edit.text.value_or(line.text) == line.text) return;
    Book edited;
    try {
      edited = read({.text = *edit.text, .readers = {planned.voice->reader("")}});
    } catch (const Error& error) {
      if (error.code() != ErrorCode::invalid_request) throw;
      throw refusal("edits", fmt::format("Line {}: {}", edit.index, error.details().cause), error.details().remedy);
    }
    line.text = line.spoken = "";
    for (const BookLine& part : edited.lines) {
      line.text += (line.text.empty() ? "" : " ") + part.text;
      line.spoken += (line.spoken.empty() ? "" : " ") + part.spoken;
    }
    planned.edited = true;
  }

  Runtime& runtime_;
  const BookRequest& request_;
  const std::stop_token& stop_;
  SpeechRequest narration_;  // With no text.
  BookPlan plan_;
  std::map<std::string, const BookVoice*> voice_of_;  // By speaker.
  std::vector<std::string> uncast_;
};

}  // namespace

BookPlan plan_book(Runtime& runtime, const BookRequest& request, bool fetch, const std::stop_token& stop) {
  return Planner(runtime, request, stop).plan(fetch);
}

}  // namespace kinevox
