// The worker: it takes orders from the channel whose descriptor is its one argument, until its parent goes away.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "base/channel.h"
#include "pipelines/ltx/pipeline.h"
#include "tensor/engine.h"
#include "worker/orders.h"

namespace kinevox {
namespace {

Reply answer(const Channel& channel, const Channel::Message& message) {
  try {
    const Order order = decode_order(message.bytes);
    const auto report = [&](const auto& progress) { channel.send(encode(progress)); };
    const auto warn = [&](const std::string& text) { channel.send(encode(Warning{text})); };
    if (const auto* speech = std::get_if<SpeakOrder>(&order)) {
      return speak(*speech, message.file.get(), {.progress = report, .warning = warn});
    }
    if (const auto* video = std::get_if<VideoOrder>(&order)) {
      return ltx::make_video(video->request, video->model, message.file.get(), video->output_name,
                             {.progress = report, .warning = warn});
    }
    if (const auto* plan = std::get_if<PlanVideoOrder>(&order)) return ltx::plan_request(plan->request, plan->model);
    if (const auto* checks = std::get_if<CheckOrder>(&order)) {
      check(*checks);
      return Accepted{};
    }
    return survey();
  } catch (const std::exception& exception) {
    return as_engine_error(exception).details();
  }
}

// It ends by _exit: libtorch's static destructors take time, and undo nothing that the kernel would not.
[[noreturn]] void serve(const Channel& channel) {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error that names the file.
  std::signal(SIGTTOU, SIG_IGN);  // We are in the background, and a library may write to the terminal.

  // However the parent dies, its end closes. PR_SET_PDEATHSIG would follow the thread that started us instead.
  std::thread([&] {
    channel.wait_for_close();
    ::_exit(0);
  }).detach();

  while (const auto message = channel.receive()) channel.send(encode(answer(channel, *message)));
  ::_exit(0);
}

}  // namespace
}  // namespace kinevox

int main(int argc, char** argv) {
  const int descriptor = argc == 2 ? static_cast<int>(std::strtol(argv[1], nullptr, 10)) : 0;
  if (descriptor <= STDERR_FILENO) {
    std::fputs("This program runs models for `kinevox`, which starts it. See `kinevox --help`.\n", stderr);
    return 2;
  }
  kinevox::serve(kinevox::Channel(kinevox::Descriptor(descriptor)));
}
