// Answers as a worker on a Mac would, and computes nothing: metal-stand-in DESCRIPTOR ENGINE VERSION GPU_BYTES...
// With several GPUs, they are CUDA's. Speech takes as many seconds as STAND_IN_SECONDS says.
#include <chrono>
#include <string>
#include <thread>

#include "base/channel.h"
#include "base/environment.h"
#include "request/messages.h"
#include "request/video_plan.h"

namespace kinevox {
namespace {

Reply answer(const Order& order, const WorkerSurvey& survey, const Channel& line) {
  if (std::holds_alternative<SurveyOrder>(order)) return survey;
  if (const auto* plan = std::get_if<PlanVideoOrder>(&order)) {
    const VideoFormat format = resolve_format(plan->request, /*photo=*/std::nullopt);
    const std::int64_t bytes = plan->capacity.value_or(0);
    const VideoMemory memory{
        .device = plan->request.device.value_or(kHost), .free_bytes = bytes, .free_host_bytes = bytes};
    return PlannedVideo{format, plan_video(format, /*images=*/0, VideoCosts(), memory)};
  }
  if (std::holds_alternative<VideoOrder>(order)) {
    line.send(encode(VideoProgress{VideoPhase::first_stage}));
    line.send(encode(VideoProgress{.phase = VideoPhase::decoding_frames, .fraction = 1}));
    return VideoResult{};
  }
  if (std::holds_alternative<PlanImageOrder>(order)) return PlannedImage{};
  if (std::holds_alternative<ImageOrder>(order)) return ImageResult{};
  if (const auto* speech = std::get_if<SpeakOrder>(&order)) {
    const double seconds = std::stod(environment_variable("STAND_IN_SECONDS").value_or("0"));
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
    line.send(encode(SpeechProgress{.fraction = 1}));
    return SpeechResult{.engine = survey.engine, .device = speech->request.device.value_or(kHost)};
  }
  return Accepted{};
}

void serve(const Channel& parent, const WorkerSurvey& survey) {
  while (std::optional<Channel::Message> opening = parent.receive()) {
    const Channel line(std::move(opening->file));
    try {
      if (const auto order = line.receive()) line.send(encode(answer(decode_order(order->bytes), survey, line)));
    } catch (const Error& error) {
      line.send(encode(error.details()));
    }
  }
}

}  // namespace
}  // namespace kinevox

int main(int argc, char** argv) {
  using namespace kinevox;
  WorkerSurvey survey{.engine = argv[2], .version = argv[3]};
  for (int i = 0; i < argc - 4; ++i) {
    const std::int64_t bytes = std::stoll(argv[4 + i]);
    survey.gpus.push_back(argc == 5
                              ? WorkerSurvey::Gpu{kMetal, "Apple M4", bytes}
                              : WorkerSurvey::Gpu{{Device::Kind::cuda, i}, "RTX", bytes, "GPU-" + std::to_string(i)});
  }
  serve(Channel(Descriptor(std::stoi(argv[1]))), survey);
}
