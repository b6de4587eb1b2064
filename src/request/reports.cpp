#include "request/reports.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "request/cloud.h"
#include "request/image_fields.h"

namespace kinevox {
namespace {

using OrderedJson = nlohmann::ordered_json;

// Who makes a clip or an image, where, and in how much memory.
OrderedJson placement(std::uint64_t seed, const std::string& model, const Route& route, const VideoPlan& plan) {
  OrderedJson report = {{"seed", seed},
                        {"model", model},
                        {"engine", route.engine},
                        {"device", to_string(plan.device)},
                        {"route_reason", route.reason},
                        {"plan",
                         {{"peak_bytes", plan.peak_bytes},
                          {"available_bytes", plan.available_bytes},
                          {"resident_blocks", plan.resident_blocks},
                          {"streamed_blocks", plan.blocks - plan.resident_blocks},
                          {"pinned_bytes", plan.pinned_bytes},
                          {"tile_size", plan.tile_size > 0 ? OrderedJson(plan.tile_size) : OrderedJson()}}}};
  if (!route.quality_warning.empty()) report["quality_warning"] = route.quality_warning;
  return report;
}

OrderedJson costs(std::int64_t peak_memory_bytes, const VideoTimings& timings, double total) {
  return {{"peak_memory_bytes", peak_memory_bytes},
          {"timings",
           {{"prompt", to_millisecond(timings.prompt)},
            {"load", to_millisecond(timings.load)},
            {"denoise", to_millisecond(timings.denoise)},
            {"decode", to_millisecond(timings.decode)},
            {"total", to_millisecond(total)}}}};
}

}  // namespace

double to_millisecond(double seconds) { return std::round(seconds * 1000) / 1000; }

OrderedJson report_of(const SpeechRequest& request, const SpeechResult& result, double total) {
  const auto or_null = [](const std::optional<std::string>& text) { return text ? OrderedJson(*text) : OrderedJson(); };
  return {{"format", to_string(request.format)},
          {"sample_rate", result.sample_rate},
          {"duration", result.duration},
          {"truncated", result.truncated},
          {"seed", request.seed},
          {"model", result.model},
          {"voice", or_null(result.voice)},
          {"speaker", or_null(result.speaker)},
          {"engine", result.engine},
          {"device", to_string(result.device)},
          {"quantize", to_string(result.quantize)},
          {"pieces", result.pieces},
          {"retries", result.retries},
          {"peak_memory_bytes", result.peak_memory_bytes},
          {"timings",
           {{"load", to_millisecond(result.timings.load)},
            {"first_audio", to_millisecond(result.timings.first_audio)},
            {"synthesis", to_millisecond(result.timings.synthesis)},
            {"total", to_millisecond(total)}}}};
}

OrderedJson report_of(const VideoRequest& request, const Route& route, const VideoResult& result, double total) {
  OrderedJson report = report_of(request, route, result.model, result.planned);
  if (result.span) report["span"] = {{"first", result.span->first}, {"end", result.span->end}};
  report["loras"] = OrderedJson::array();
  for (const auto& [name, strength, matched, tensors] : result.loras) {
    report["loras"].push_back({{"name", name}, {"strength", strength}, {"matched", matched}, {"tensors", tensors}});
  }
  if (!result.encoder.empty()) report["encoder"] = result.encoder;
  report.update({{"sound", result.sound}, {"prompt_encoded", result.prompt_encoded}});
  if (result.enhanced_prompt) report["enhanced_prompt"] = *result.enhanced_prompt;
  report.update(costs(result.peak_memory_bytes, result.timings, total));
  return report;
}

OrderedJson report_of(const VideoRequest& request, const Route& route, const std::string& model,
                      const PlannedVideo& planned) {
  const VideoFormat &format = planned.format, &window = planned.window;
  OrderedJson report = {
      {"width", format.width},
      {"height", format.height},
      {"frames", format.frames},
      {"fps", format.fps.denominator == 1 ? OrderedJson(format.fps.numerator) : OrderedJson(format.fps.value())},
      {"fps_fraction", fmt::format("{}/{}", format.fps.numerator, format.fps.denominator)},
      {"duration", format.frames / format.fps.value()},
      {"window", {{"width", window.width}, {"height", window.height}, {"frames", window.frames}}},
      {"parts", planned.parts},
      {"quantize", to_string(planned.plan.quantization)},
      {"quantize_text", to_string(planned.plan.text_quantization)}};
  report.update(placement(request.seed, model, route, planned.plan));
  if (is_for_cloud(request)) report.update({{"seed", nullptr}, {"device", kCloud}});
  return report;
}

OrderedJson report_of(const ImageRequest& request, const Route& route, const ImageResult& result, double total) {
  OrderedJson report = report_of(request, route, result.model, result.planned);
  report.update(costs(result.peak_memory_bytes, result.timings, total));
  return report;
}

OrderedJson report_of(const ImageRequest& request, const Route& route, const std::string& model,
                      const PlannedImage& planned) {
  OrderedJson report = {{"width", planned.size.width},
                        {"height", planned.size.height},
                        {"steps", planned.steps},
                        {"format", to_string(request.format)}};
  report.update(placement(request.seed, model, route, planned.plan));
  return report;
}

}  // namespace kinevox
