// The real worker on the tiny models.
#pragma once

#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <functional>
#include <future>
#include <string>
#include <thread>

#include "base/process.h"
#include "base/stopwatch.h"
#include "jobs/worker.h"
#include "support/parity.h"
#include "support/scratch.h"

namespace kinevox {

// A loaded machine must not make a cancel look ignored.
inline constexpr WorkerTimeouts kPatient{.silence = 120, .cancel = 120};

inline SpeechModel piper() { return {.name = "tiny", .path = test_model("piper") / "en_US-tiny-medium.onnx"}; }

inline SpeechModel qwen(const std::string& suffix = "") {
  const std::filesystem::path folder = test_model("qwen3-tts" + suffix);
  return {SpeechModel::Family::qwen3_tts, folder.filename(), folder, folder / "speech_tokenizer"};
}

// One piece that lasts longer than any test.
inline SpeakOrder endless_speech() { return {{.text = "Hi.", .max_tokens = 30000}, qwen("-endless")}; }

inline std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

inline bool eventually(const std::function<bool()>& condition) {
  for (const Stopwatch clock; clock.seconds() < 120; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    if (condition()) return true;
  }
  return false;
}

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    const auto lock = defer_spawning();
    if (::pipe(ends.data()) != 0) throw io_error("make", "a pipe");
    for (const int end : ends) ::fcntl(end, F_SETFD, FD_CLOEXEC);
    out = Descriptor(ends[0]);
    in = Descriptor(ends[1]);
  }

  // Waits for some bytes. None come after the end.
  std::string read() const {
    std::string bytes(65536, '\0');
    bytes.resize(std::max<ssize_t>(0, ::read(out.get(), bytes.data(), bytes.size())));
    return bytes;
  }

  Descriptor in, out;
};

// An order on a thread of its own, which is under way when the constructor returns.
class Background {
 public:
  Background(Worker& worker, const SpeakOrder& order, int output, TextFeed* feed = nullptr) {
    call_ = std::async(std::launch::async, [=, this, &worker] {
      return worker.speak(order, output, {.started = [this](const SpeechStart&) { started_ = true; }},
                          {stop_.get_token()}, feed);
    });
    EXPECT_TRUE(eventually([&] { return started_ || !is_running(); }));
  }
  ~Background() { stop_.request_stop(); }

  bool is_running() const { return call_.wait_for(std::chrono::seconds(0)) == std::future_status::timeout; }
  SpeechResult result() { return call_.get(); }

  void cancel() {
    stop_.request_stop();
    error_from(ErrorCode::cancelled, [&] { result(); });
  }

 private:
  std::stop_source stop_;
  std::atomic<bool> started_ = false;
  std::future<SpeechResult> call_;
};

// Tests share one worker, as requests do, and each expects to leave it alive.
class SharedWorker : public testing::Test {
 protected:
  static void SetUpTestSuite() { shared().emplace(KINEVOX_WORKER, kPatient); }
  static void TearDownTestSuite() { shared().reset(); }
  void TearDown() override { EXPECT_TRUE(worker.alive()); }

  Descriptor create(const std::string& name) const {
    return open_file(folder.path() / name, O_WRONLY | O_CREAT | O_TRUNC);
  }

  std::string say(const SpeakOrder& order, const SpeechEvents& events = {}, const std::string& name = "out") const {
    worker.speak(order, create(name).get(), events);
    return read_file(folder.path() / name);
  }

  Worker& worker = shared().value();
  const ScratchFolder folder;
  const Descriptor nowhere = open_file("/dev/null", O_WRONLY);

 private:
  static std::optional<Worker>& shared() {
    static std::optional<Worker> worker;
    return worker;
  }
};

}  // namespace kinevox
