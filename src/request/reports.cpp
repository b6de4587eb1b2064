#include "request/reports.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace kinevox {

using Json = nlohmann::ordered_json;

double to_millisecond(double seconds) { return std::round(seconds * 1000) / 1000; }

Json report_of(const SpeechRequest& request, const SpeechResult& result, double total) {
  const auto or_null = [](const std::optional<std::string>& text) { return text ? Json(*text) : Json(); };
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

Json report_of(const VideoRequest& request, const Route& route, const VideoResult& result, double total) {
  Json report = report_of(request, route, result.model, {result.format, result.plan});
  report.update({{"sound", result.sound},
                 {"prompt_encoded", result.prompt_encoded},
                 {"peak_memory_bytes", result.peak_memory_bytes},
                 {"timings",
                  {{"prompt", to_millisecond(result.timings.prompt)},
                   {"load", to_millisecond(result.timings.load)},
                   {"denoise", to_millisecond(result.timings.denoise)},
                   {"decode", to_millisecond(result.timings.decode)},
                   {"total", to_millisecond(total)}}}});
  return report;
}

Json report_of(const VideoRequest& request, const Route& route, const std::string& model, const PlannedVideo& planned) {
  const auto& [format, plan] = planned;
  Json report = {{"width", format.width},
                 {"height", format.height},
                 {"frames", format.frames},
                 {"fps", format.fps.denominator == 1 ? Json(format.fps.numerator) : Json(format.fps.value())},
                 {"fps_fraction", fmt::format("{}/{}", format.fps.numerator, format.fps.denominator)},
                 {"duration", format.frames / format.fps.value()},
                 {"seed", request.seed},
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
                   {"tile_size", plan.tile_size > 0 ? Json(plan.tile_size) : Json()}}}};
  if (!route.quality_warning.empty()) report["quality_warning"] = route.quality_warning;
  return report;
}

}  // namespace kinevox
