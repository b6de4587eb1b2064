// Answers as a worker on a Mac would, and computes nothing: metal-stand-in DESCRIPTOR ENGINE VERSION GPU_BYTES.
#include <string>

#include "base/channel.h"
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
    return VideoResult{};
  }
  if (const auto* speech = std::get_if<SpeakOrder>(&order)) {
    return SpeechResult{.engine = survey.engine, .device = speech->request.device.value_or(kHost)};
  }
  return Accepted{};
}

void serve(const Channel& parent, const WorkerSurvey& survey) {
  while (std::optional<Channel::Message> opening = parent.receive()) {
    const Channel line(std::move(opening->file));
    if (const auto order = line.receive()) line.send(encode(answer(decode_order(order->bytes), survey, line)));
  }
}

}  // namespace
}  // namespace kinevox

int main(int /*argc*/, char** argv) {
  using namespace kinevox;
  serve(Channel(Descriptor(std::stoi(argv[1]))),
        {.engine = argv[2], .version = argv[3], .gpus = {{kMetal, "Apple M4", std::stoll(argv[4])}}});
}
