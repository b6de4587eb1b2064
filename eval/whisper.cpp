// eval-whisper FOLDER: answers each line of JSON with one. A line has `audio`, and may have `language`. With `text` it
// asks for the check, and otherwise for a transcript, with `timestamps` and `prompt` if it has them.
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/stopwatch.h"
#include "bench/driver.h"
#include "pipelines/whisper/transcriber.h"
#include "pipelines/whisper/verify.h"
#include "tensor/engine.h"

namespace kinevox::whisper {
namespace {

using Json = nlohmann::json;

std::optional<std::string> text_of(const Json& line, const char* key) {
  return line.value(key, Json()).is_null() ? std::nullopt : std::optional(line[key].get<std::string>());
}

Json check(const Model& model, const Json& line) {
  const SpokenPiece piece{.audio = line["audio"].get<std::string>(),
                          .text = line["text"],
                          .language = text_of(line, "language"),
                          .time_words = true};
  const Verdict verdict = verify(model, piece, open_piece(piece), [] {});
  Json answer = {{"heard", verdict.heard}, {"faults", Json::array()}};
  for (const SpeechFault& fault : verdict.faults) answer["faults"].push_back(describe(fault));
  for (const TimedWord& word : verdict.words) answer["words"].push_back({word.start, word.end});
  return answer;
}

Json transcribe(const Model& model, const Json& line) {
  const TranscriptionRequest request{.audio = line["audio"].get<std::string>(),
                                     .language = text_of(line, "language"),
                                     .prompt = text_of(line, "prompt"),
                                     .timing = line.value("timestamps", false) ? Timing::segments : Timing::none};
  Transcriber transcriber(model, open_recording(request.audio, "audio", kMaxTranscribedSeconds),
                          listening_for(request, model));
  while (!transcriber.finished()) transcriber.step([] {});
  return {{"text", transcriber.transcript().text}};
}

void run(const std::vector<std::string>& arguments) {
  Model model({arguments.at(0), arguments.at(0)});
  model.load(kHost);
  for (std::string text; std::getline(std::cin, text);) {
    const Json line = Json::parse(text);
    const Stopwatch clock;
    Json answer = line.contains("text") ? check(model, line) : transcribe(model, line);
    answer["seconds"] = clock.seconds();
    answer["threads"] = engine_info().threads;
    std::cout << answer << '\n' << std::flush;
  }
}

}  // namespace
}  // namespace kinevox::whisper

int main(int argc, char** argv) { return kinevox::run_driver(kinevox::whisper::run, argc, argv); }
