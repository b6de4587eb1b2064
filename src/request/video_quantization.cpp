#include "request/video_quantization.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/error.h"

namespace kinevox {
namespace {

struct Form {
  std::string_view name;
  double bits;  // For each weight, with its share of the scales.
};

// In the order of VideoQuantization.
constexpr std::array<Form, 15> kForms = {{{"none", 16},
                                          {"fp8", 8},
                                          {"8", 8.5},
                                          {"4", 4.5},
                                          {"Q2_K", 2.625},
                                          {"Q3_K", 3.4375},
                                          {"IQ4_XS", 4.25},
                                          {"Q4_0", 4.5},
                                          {"Q4_1", 5},
                                          {"Q4_K", 4.5},
                                          {"Q5_0", 5.5},
                                          {"Q5_1", 6},
                                          {"Q5_K", 5.5},
                                          {"Q6_K", 6.5625},
                                          {"Q8_0", 8.5}}};

std::optional<VideoQuantization> named(std::string_view name) {
  const auto* found = std::ranges::find(kForms, name, &Form::name);
  if (found == kForms.end()) return std::nullopt;
  return static_cast<VideoQuantization>(found - kForms.begin());
}

}  // namespace

VideoQuantization parse_video_quantization(std::string_view name) {
  if (const auto found = named(name); found && !is_gguf(*found)) return *found;
  throw Error({.code = ErrorCode::invalid_request,
               .field = "quantize",
               .cause = fmt::format("A video model cannot be quantised to '{}'.", name),
               .remedy = "Use fp8, 8, 4 or none."});
}

std::string to_string(VideoQuantization quantization) {
  return std::string(kForms.at(static_cast<std::size_t>(quantization)).name);
}

std::string describe_quantization(std::string_view name) {
  if (name == "fp8") return "fp8";
  return name == "8" || name == "4" ? fmt::format("{} bits", name) : fmt::format("GGUF's {}", name);
}

VideoQuantization for_gguf(std::string_view type) { return named(type).value_or(VideoQuantization::none); }

VideoQuantization for_video(Quantization packing) { return parse_video_quantization(to_string(packing)); }

double size_share(VideoQuantization quantization) {
  return kForms.at(static_cast<std::size_t>(quantization)).bits / 16;
}

}  // namespace kinevox
