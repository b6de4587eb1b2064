#include "cli/qualify/ffprobe.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "cli/qualify/program.h"
#include "cli/qualify/scratch_folder.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

Json ask_ffprobe(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"ffprobe", "-v", "error", "-of", "json"});
  const ScratchFolder folder;
  return Json::parse(Program(arguments, folder.path() / "ffprobe").finish());
}

}  // namespace

std::string ffprobe_version() {
  const auto missing = [](const std::string& cause) {
    return Error({.code = ErrorCode::unavailable,
                  .cause = "`kinevox qualify` checks each clip with ffprobe, and none that works is on PATH. " + cause,
                  .remedy = "Install it with `brew install ffmpeg` or `apt install ffmpeg`."});
  };
  try {
    return ask_ffprobe({"-show_program_version"}).at("program_version").at("version");
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unavailable) throw;
    throw missing(error.details().cause);
  } catch (const Json::exception&) {
    throw missing("The one there does not tell its version.");
  }
}

ClipSize probe_clip(const std::filesystem::path& clip) {
  try {
    const Json stream = ask_ffprobe({"-select_streams", "v:0", "-count_frames", "-show_entries",
                                     "stream=width,height,nb_read_frames", clip})
                            .at("streams")
                            .at(0);
    return {{stream.at("width"), stream.at("height")}, Json::parse(stream.at("nb_read_frames").get<std::string>())};
  } catch (const Json::exception&) {
    throw Error({.code = ErrorCode::generation_failed, .cause = "ffprobe decodes no picture from the clip."});
  }
}

}  // namespace kinevox
