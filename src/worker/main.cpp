// The worker: it takes orders over the channel whose descriptor is its one argument, until its parent goes away.
// It always ends by _exit: libtorch's static destructors take time, and undo nothing that the kernel would not.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "base/channel.h"
#include "base/platform.h"
#include "tensor/engine.h"
#include "worker/bundle.h"
#include "worker/orders.h"

namespace kinevox {
namespace {

// The output closes with `message`, so its reader has seen its end by the time of the answer.
Reply answer(Channel::Message message, Errand& errand) {
  try {
    const Order order = decode_order(std::exchange(message.bytes, {}));
    const int output = message.file.get();
    if (const auto* speech = std::get_if<SpeakOrder>(&order)) return speak(*speech, output, errand);
    if (const auto* video = std::get_if<VideoOrder>(&order)) return make_video(*video, output, errand);
    if (const auto* prompt = std::get_if<EnhanceOrder>(&order)) return enhance(*prompt, errand);
    if (const auto* cloud = std::get_if<ImportEmbeddingsOrder>(&order))
      return import_embeddings(*cloud, output, errand);
    if (const auto* image = std::get_if<ImageOrder>(&order)) return make_image(*image, output, errand);
    if (const auto* recording = std::get_if<TranscribeOrder>(&order)) return transcribe(*recording, errand);
    if (const auto* piece = std::get_if<VerifyOrder>(&order)) return verify(*piece, errand);
    if (const auto* model = std::get_if<LoadWhisperOrder>(&order)) return load(*model, errand);
    if (const auto* model = std::get_if<LoadOrder>(&order)) return load(*model, errand);
    if (const auto* video = std::get_if<PlanVideoOrder>(&order)) return plan(*video, errand);
    if (const auto* media = std::get_if<DescribeMediaOrder>(&order)) return describe(*media, errand);
    if (const auto* image = std::get_if<PlanImageOrder>(&order)) return plan(*image, errand);
    if (const auto* book = std::get_if<ReadBookOrder>(&order)) return read(*book, errand);
    if (const auto* book = std::get_if<JoinBookOrder>(&order)) return join(*book, output, errand);
    if (const auto* clip = std::get_if<SubtitleOrder>(&order)) return add_subtitles(*clip, output);
    const Vitals::Effort effort(errand.vitals());
    if (const auto* media = std::get_if<StillOrder>(&order)) return still(*media, errand);
    if (const auto* speech = std::get_if<CheckOrder>(&order)) return check(*speech);
    if (const auto* speech = std::get_if<PreviewOrder>(&order)) return preview(*speech);
    if (const auto* recording = std::get_if<InspectOrder>(&order)) return inspect(*recording);
    return survey(std::get<SurveyOrder>(order));
  } catch (const std::exception& exception) {
    return as_engine_error(exception).details();
  }
}

void carry_out(Channel::Message message, const Channel& line, ComputeThread& compute, Vitals& vitals) {
  vitals.order_came();
  Errand errand(line, compute, vitals);
  const Reply reply = answer(std::move(message), errand);
  const WorkerMemory memory = vitals.memory();
  vitals.order_ended();
  errand.send(memory);
  errand.send(reply);
}

void attend(const Channel& line, ComputeThread& compute, Vitals& vitals) {
  if (std::optional<Channel::Message> message = line.receive()) carry_out(*std::move(message), line, compute, vitals);
  line.hang_up();  // Closing would not do, since the parent has this end open too.
}

[[noreturn]] void serve(const Channel& parent) {
  std::signal(SIGPIPE, SIG_IGN);  // A reader that leaves fails its own order, and no other.
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error that names the file.
  std::signal(SIGTTOU, SIG_IGN);  // We are in the background, and a library may write to the terminal.
  platform::die_with_parent();    // If it has died already, its end of the channel is closed.

  ComputeThread compute;
  Vitals vitals;
  const std::jthread heart([&] { vitals.beat(parent); });
  const std::jthread door([&] {
    while (std::optional<Channel::Message> message = parent.receive()) {
      std::thread(attend, Channel(std::move(message->file)), std::ref(compute), std::ref(vitals)).detach();
    }
    ::_exit(0);
  });
  compute.run();
}

}  // namespace
}  // namespace kinevox

int main(int argc, char** argv) {
  const int descriptor = argc == 2 ? static_cast<int>(std::strtol(argv[1], nullptr, 10)) : 0;
  if (descriptor <= STDERR_FILENO) {
    std::fputs("This program runs models for `kinevox`, which starts it. See `kinevox --help`.\n", stderr);
    return 2;
  }
  kinevox::point_libraries_at_bundled_data();
  kinevox::serve(kinevox::Channel(kinevox::Descriptor(descriptor)));
}
