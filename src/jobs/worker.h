// The parent's side of a worker process.
#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>

#include "jobs/text_feed.h"
#include "jobs/worker_lost.h"
#include "jobs/worker_process.h"
#include "request/messages.h"

namespace kinevox {

// Each engine has a program of its own.
std::filesystem::path worker_program(const std::filesystem::path& folder, const std::string& engine);

struct OrderControl {
  // Asks the worker to drop the order. The call then throws `cancelled`.
  std::stop_token stop;

  // Whether the call waits for the worker to drop it, and kills the group if that takes over WorkerTimeouts::cancel.
  // Other orders there then get WorkerLost. If not, the call ends at once.
  bool may_kill = true;

  // A few times a second and at the end, on the caller's thread.
  std::function<void(const WorkerMemory&)> memory = [](const WorkerMemory&) {};

  // A worker that serves others too is not killed for this order. Its own timeouts still find a hang.
  std::function<bool()> is_shared = [] { return false; };
};

// Thread-safe: any number of calls may be under way. Each waits for the worker's answer, and throws the worker's own
// Error, or WorkerLost. Events come on the caller's thread, and one that throws cancels its order.
// Destroying this kills the process: exit is the only trusted way to give memory back.
class Worker {
 public:
  // Returns at once, while the process loads its libraries. The thread that calls this may end before the worker.
  explicit Worker(const std::filesystem::path& program, WorkerTimeouts timeouts = {}, int threads = 0)
      : timeouts_(timeouts), process_(program, timeouts, threads) {}

  // None of these three waits.
  int pid() const { return process_.pid(); }
  bool alive() const { return process_.alive(); }
  WorkerMemory memory() const { return process_.memory(); }

  // Kills the whole group, and returns when the process is gone.
  void kill();

  void load(const LoadOrder& order, const OrderControl& control = {});

  // `output` stays the caller's. Anything but a regular file gets the audio as it is made. `feed` is text that follows
  // the request's own.
  SpeechResult speak(const SpeakOrder& order, int output, const SpeechEvents& events, const OrderControl& control = {},
                     TextFeed* feed = nullptr);

  VideoResult make_video(VideoOrder order, int output, const VideoEvents& events, const OrderControl& control = {});
  EnhancedPrompt enhance(const EnhanceOrder& order, const VideoEvents& events, const OrderControl& control = {});
  ImageResult make_image(const ImageOrder& order, int output, const VideoEvents& events,
                         const OrderControl& control = {});

  void load_whisper(const LoadWhisperOrder& order, const OrderControl& control = {});
  Transcript transcribe(const TranscribeOrder& order, const SpeechEvents& events, const OrderControl& control = {});
  Verdict verify(const VerifyOrder& order, const OrderControl& control = {});
  JoinedBook join_book(JoinBookOrder order, int output, const SpeechEvents& events, const OrderControl& control = {});

  // These are answered while other orders compute; a plan only if it has a capacity.
  void check(const CheckOrder& order, const OrderControl& control = {});
  SpeechPreview preview(const PreviewOrder& order, const OrderControl& control = {});
  Book read_book(const ReadBookOrder& order, const OrderControl& control = {});
  InspectedRecording inspect(const InspectOrder& order, const OrderControl& control = {});
  PlannedVideo plan(const PlanVideoOrder& order, const OrderControl& control = {});
  PlannedImage plan(const PlanImageOrder& order, const OrderControl& control = {});
  void import_embeddings(const ImportEmbeddingsOrder& order, int output, const OrderControl& control = {});
  MediaInfo describe(const DescribeMediaOrder& order, const OrderControl& control = {});
  void add_subtitles(const SubtitleOrder& order, int output, const OrderControl& control = {});
  Still still(const StillOrder& order, const OrderControl& control = {});
  WorkerSurvey survey(const SurveyOrder& order = {});

 private:
  WorkerTimeouts timeouts_;
  WorkerProcess process_;
};

}  // namespace kinevox
