#include "pipelines/ltx/cloud_embeddings.h"
#include "pipelines/ltx/enhance.h"
#include "pipelines/ltx/pipeline.h"
#include "worker/orders.h"
#include "worker/turns.h"

namespace kinevox {
namespace {

// Only the compute thread comes here.
ltx::WarmModel& warm_model() {
  static ltx::WarmModel warm;
  return warm;
}

}  // namespace

PlannedVideo plan(const PlanVideoOrder& order, Errand& errand) {
  PlannedVideo planned;
  take_planning_turn(errand, /*measures=*/!order.capacity, [&] { planned = ltx::plan_request(order); });
  return planned;
}

VideoResult make_video(const VideoOrder& order, int output, Errand& errand) {
  VideoResult result;
  take_device_turn(errand, order.request.device.value_or(kHost), [&](VideoEvents events) {
    if (!order.preview) events.preview = nullptr;
    result = ltx::make_video(order, output, events, warm_model());
  });
  return result;
}

EnhancedPrompt enhance(const EnhanceOrder& order, Errand& errand) {
  EnhancedPrompt result;
  take_device_turn(errand, order.request.device.value_or(kHost),
                   [&](const VideoEvents& events) { result.text = ltx::enhance_prompt(order, events, warm_model()); });
  return result;
}

Accepted import_embeddings(const ImportEmbeddingsOrder& order, int output, Errand& errand) {
  errand.compute([&] { ltx::import_embeddings(order, output); });
  return {};
}

}  // namespace kinevox
