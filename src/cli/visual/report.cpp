#include "cli/visual/report.h"

#include <array>
#include <nlohmann/json.hpp>

#include "base/wording.h"
#include "request/cloud.h"
#include "request/video_quantization.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

// In the order of VideoPhase.
constexpr std::array kPhaseNames = {"Uploading",
                                    "Waiting for the LTX cloud",
                                    "Downloading",
                                    "Enhancing the prompt",
                                    "Encoding the prompt",
                                    "Encoding the images",
                                    "Encoding the source",
                                    "Loading the transformer",
                                    "Stage 1",
                                    "Upscaling",
                                    "Stage 2",
                                    "Denoising",
                                    "Decoding the sound",
                                    "Decoding the frames",
                                    "Writing"};

std::string text_at(const Json& report, const char* key) { return report.at(key); }
int count_at(const Json& report, const char* key) { return report.at(key); }
bool is_from_cloud(const Json& report) { return report.at("engine") == kCloud; }

std::string gibibytes(const Json& bytes) { return fmt::format("{:.1f} GiB", bytes.get<double>() / (1 << 30)); }

std::string size_in(const Json& report) {
  return fmt::format("{}x{}", count_at(report, "width"), count_at(report, "height"));
}

// "896x512, 121 frames at 24 fps (5.0 s)", or "1024x1024 png (8 steps)".
std::string describe_format(const Json& report) {
  if (!report.contains("frames")) {
    return fmt::format("{} {} ({} steps)", size_in(report), text_at(report, "format"), count_at(report, "steps"));
  }
  return fmt::format("{}, {} frames at {:.5g} fps ({})", size_in(report), count_at(report, "frames"),
                     report.at("fps").get<double>(), format_seconds(report.at("duration")));
}

// Empty if the model makes the whole of the result at once.
std::string describe_window(const Json& report) {
  if (!report.contains("window")) return "";
  const Json& window = report.at("window");
  const int frames = count_at(window, "frames"), parts = count_at(report, "parts");
  const char* about = report.value("estimated", false) ? "about " : "";
  if (parts > 1)
    return fmt::format("The model works on {}, in {}{} parts of up to {} frames.\n", size_in(window), about, parts,
                       frames);
  if (size_in(window) == size_in(report) && frames == count_at(report, "frames")) return "";
  return fmt::format("The model works on {}{} frames of {}.\n", about, frames, size_in(window));
}

}  // namespace

std::string describe_plan(const Json& report) {
  if (is_from_cloud(report)) return fmt::format("Ordering a clip from {} in the LTX cloud.", text_at(report, "model"));
  const Json& plan = report.at("plan");
  const int resident = count_at(plan, "resident_blocks"), streamed = count_at(plan, "streamed_blocks");
  std::string text =
      fmt::format("{}On {}, about {} of {} available: ", describe_window(report), text_at(report, "device"),
                  gibibytes(plan.at("peak_bytes")), gibibytes(plan.at("available_bytes")));
  if (streamed == 0) {
    text += fmt::format("all {} blocks resident", resident);
  } else {
    const Json& pinned = plan.at("pinned_bytes");
    text += fmt::format("{} of {} blocks resident, the rest streamed from {}", resident, resident + streamed,
                        pinned > 0 ? gibibytes(pinned) + " of pinned memory" : "the file");
  }
  for (const auto& [field, part] : {std::pair{"quantize", "weights"}, {"quantize_text", "the text encoder"}}) {
    const std::string form = report.value(field, "none");
    if (form != "none") text += fmt::format("; {} in {}", part, describe_quantization(printable(form)));
  }
  if (!plan.at("tile_size").is_null()) text += fmt::format("; decoded in tiles of {}", count_at(plan, "tile_size"));
  return text + ".";
}

std::string describe_dry_run(const Json& report) {
  if (is_from_cloud(report)) {
    return fmt::format("About {}, by {}.\n{}", describe_format(report), text_at(report, "model"),
                       text_at(report, "route_reason"));
  }
  const bool speaks = report.value("speech_model", Json()).is_string();
  return fmt::format("{}, seed {}, by {}{} on the engine {}{}.\n{}\n{}", describe_format(report),
                     report.at("seed").dump(), text_at(report, "model"),
                     report.at("on_disk") == true ? "" : " (not yet on disk)", text_at(report, "engine"),
                     speaks ? ", with speech by " + text_at(report, "speech_model") : "",
                     report.value("route_reason", ""), describe_plan(report));
}

std::string describe_result(const Json& report) {
  if (is_from_cloud(report)) {
    return fmt::format("Made {} in {} ({} in the LTX cloud).", describe_format(report),
                       format_seconds(report.at("timings").at("total")), text_at(report, "model"));
  }
  std::string text;
  if (report.contains("enhanced_prompt"))
    text = fmt::format("The enhanced prompt: {}\n", text_at(report, "enhanced_prompt"));
  for (const Json& lora : report.value("loras", Json::array())) {
    text += fmt::format("LoRA {} at strength {:g}: {} of {} tensors matched.\n", printable(text_at(lora, "name")),
                        lora.at("strength").get<double>(), count_at(lora, "matched"), count_at(lora, "tensors"));
  }
  if (report.contains("speech")) {
    const Json& speech = report.at("speech");
    text += fmt::format("The speech lasts {} ({}).\n", format_seconds(speech.at("duration")), text_at(speech, "model"));
  }
  if (report.contains("span")) {
    const int first = count_at(report.at("span"), "first"), end = count_at(report.at("span"), "end");
    text += fmt::format("What is new is in frames {} to {}.\n", first, end - 1);
  }
  return fmt::format("{}Made {} in {} ({} on {} with {}, seed {}).", text, describe_format(report),
                     format_seconds(report.at("timings").at("total")), text_at(report, "model"),
                     text_at(report, "device"), text_at(report, "engine"), report.at("seed").dump());
}

void VideoStatus::show(const VideoProgress& progress) {
  const std::pair now{progress.part, progress.phase};
  if (std::exchange(part_and_phase_, now) != now) line_.begin_phase();
  std::string text = kPhaseNames.at(static_cast<std::size_t>(progress.phase));
  if (is_stage(progress.phase)) {
    text +=
        fmt::format(": step {} of {}", std::min(static_cast<int>(progress.done) + 1, progress.total), progress.total);
  } else if (progress.phase == VideoPhase::enhancing_prompt) {  // Its total is only a limit.
    return line_.show(fmt::format("{}: {} tokens", text, static_cast<int>(progress.done)));
  } else if (progress.done > 0) {
    text += fmt::format(": {}%", static_cast<int>(100 * progress.done / progress.total));
  }
  if (progress.parts > 1) text += fmt::format(" (part {} of {})", progress.part + 1, progress.parts);
  if (const auto left = forecast_.seconds_left(progress)) text += fmt::format(", about {} left", format_seconds(*left));
  line_.show(text);
}

}  // namespace kinevox
