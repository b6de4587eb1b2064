#include "jobs/book/fingerprint.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <set>

#include "base/files.h"
#include "base/wording.h"
#include "hub/hash.h"
#include "request/speech_fields.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

std::string stamp_of(const fs::path& file) {
  const fs::path real = fs::canonical(file);
  return is_etag(real.filename().string()) ? real.filename().string() : file_stamp(real);
}

}  // namespace

std::string fingerprint(const fs::path& files) {
  std::error_code absent;
  if (fs::is_regular_file(files, absent)) return sha256(stamp_of(files));
  std::set<std::string> stamps;
  for (const fs::directory_entry& entry : fs::directory_iterator(files, absent)) {
    // A user may keep other things beside a model, even the speech that it makes.
    const fs::path extension = entry.path().extension();
    const bool matters = extension == ".safetensors" || extension == ".json" || extension == ".pt";
    if (matters && entry.is_regular_file(absent)) stamps.insert(stamp_of(entry.path()));
  }
  return sha256(fmt::format("{}", fmt::join(stamps, "\n")));
}

std::string fingerprint(const SpeechRequest& request, const SpeechModel& model) {
  // Whatever option speech gains later is then counted too.
  nlohmann::ordered_json fields = to_fields(request, sha256_of_file);
  for (const char* name :
       {"model", "voice", "text", "normalize", "seed", "format", "sample_rate", "speed", "device", "engine"}) {
    fields.erase(name);
  }
  fields["files"] = fingerprint(model.path) + fingerprint(model.codec) + fingerprint(model.tokenizer);
  if (model.family == SpeechModel::Family::piper) {
    fields["config"] = fingerprint(model.path.string() + ".json");
  } else if (request.voice) {
    fields["voice"] = lower_case(*request.voice);
  }
  if (!model.presets.empty()) fields["presets"] = fingerprint(model.presets);
  return sha256(fields.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace));
}

}  // namespace kinevox
