#include "hub/fetch.h"

#include <fmt/format.h>

#include <algorithm>

#include "hub/cache.h"
#include "hub/github.h"
#include "hub/licenses.h"
#include "hub/vibevoice.h"
#include "hub/wording.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using Family = SpeechModel::Family;
using Type = ModelName::Type;

Error offline(const HubSettings& settings, std::string_view problem) {
  return Error(
      {.code = ErrorCode::download_failed,
       .cause = fmt::format("{}, and {} forbids asking the hub.", problem, settings.offline),
       .remedy = fmt::format("Unset {}, or use another model that `kinevox list` shows as ready.", settings.offline)});
}

Error unknown_voice(const std::string& name, const std::vector<PublishedVoice>& voices) {
  std::vector<std::string> names(voices.size());
  std::ranges::transform(voices, names.begin(), &PublishedVoice::name);
  return Error({.code = ErrorCode::model_not_found,
                .field = "voice",
                .cause = fmt::format("There is no Piper voice called '{}'.", printable(name)),
                .remedy = fmt::format("{}`kinevox list --voices` shows them all.", suggest(name, names))});
}

}  // namespace

SpeechModel Fetch::model(const ModelName& name) {
  SpeechModel model = plan_model(name);
  if (model.family == Family::vibevoice) {
    download_planned(model.name, {kVibeVoiceTerms});
  } else {
    download_planned(name.type == Type::folder ? codec_part().name : model.name);
  }
  return model;
}

LocatedVideo Fetch::complete(const std::string& name, LocatedVideo located) {
  using Source = LocatedPart::Source;
  check_nothing_lacks(name, located);
  std::vector<std::string> terms;
  for (auto& [part, source, path] : located.parts) {
    if (source == Source::named_folder || source == Source::other_program) continue;
    const std::size_t planned = planned_.size();
    path = path_in(require(hub_part(part)), part);
    source = Source::cache;
    if (planned_.size() > planned) terms.push_back(terms_of(part.repository));
  }
  terms.erase(std::unique(terms.begin(), terms.end()), terms.end());
  download_planned(name, terms);
  return located;
}

SpeechModel Fetch::plan_model(const ModelName& name) {
  switch (name.type) {
    case Type::voice_file:
      return {.family = Family::piper, .name = name.name, .path = fs::absolute(name.name)};
    case Type::voice:
      return plan_voice(name.name);
    case Type::codec:
      return {.family = Family::qwen3_tts, .name = name.name, .path = require(codec_part()).folder};
    case Type::folder:
      return plan_folder(name.name);
    case Type::repository:
      return plan_repository(name);
    default:
      break;
  }
  throw std::logic_error("Another kind of model was taken for a speech model.");
}

SpeechModel Fetch::plan_folder(const std::string& name) {
  const fs::path folder = fs::absolute(name);
  if (speech_kind(Config::load(fs::path(name) / "config.json"), name).variant != ModelKind::Variant::vibevoice) {
    const fs::path codec = folder / kCodecFolder;
    return {Family::qwen3_tts, name, folder, fs::exists(codec) ? codec : require(codec_part()).folder};
  }
  const std::optional<fs::path> tokenizer = own_tokenizer(folder);
  const std::optional<fs::path> presets = own_presets(folder);
  return {
      .family = Family::vibevoice,
      .name = name,
      .path = folder,
      .tokenizer = tokenizer ? *tokenizer : beside_folder(tokenizer_part(), name, "vocab.json and merges.txt").folder,
      .presets = presets ? *presets : presets_in(beside_folder(presets_part(), name, "voices/NAME.pt"))};
}

Snapshot Fetch::beside_folder(const Part& part, const std::string& name, std::string_view lacking) {
  if (verify_ || find_whole(settings_.cache, part)) return require(part);
  throw Error({.code = ErrorCode::bad_model,
               .field = "model",
               .cause = fmt::format("Neither {} nor the cache has {}.", name, part.name),
               .remedy = fmt::format("Run `kinevox pull {}`, or put {} from {} in that folder.", name, lacking,
                                     part.repository)});
}

SpeechModel Fetch::plan_repository(const ModelName& name) {
  ModelKind kind;
  Part part = repository_part(name);
  part.check = [&](FileSet& files) { kind = speech_kind(files.config(part.key_file), name.name); };
  const Snapshot snapshot = require(part);
  if (kind.variant == ModelKind::Variant::vibevoice) {
    return {.family = Family::vibevoice,
            .name = name.name,
            .path = snapshot.folder,
            .tokenizer = require(tokenizer_part()).folder,
            .presets = presets_in(require(presets_part()))};
  }
  const bool own =
      std::ranges::any_of(snapshot.files, [](const std::string& file) { return file.starts_with(kCodecFolder); });
  return {Family::qwen3_tts, name.name, snapshot.folder,
          own ? snapshot.folder / kCodecFolder : require(codec_part()).folder};
}

// A voice's own name gives its address, so the index is fetched only for an alias or a mistake.
SpeechModel Fetch::plan_voice(const std::string& name) {
  if (const std::string known = known_voice_name(settings_.cache, name); const auto file = voice_file(known)) {
    if (const auto snapshot = plan(voice_part(known, *file), verify_)) {
      return {.family = Family::piper, .name = known, .path = parts_.emplace_back(*snapshot).folder / *file};
    }
  }
  const std::vector<PublishedVoice> voices = voice_index();
  const PublishedVoice* voice = find_voice(voices, name);
  if (voice == nullptr) throw unknown_voice(name, voices);
  return {.family = Family::piper,
          .name = voice->name,
          .path = require(voice_part(voice->name, voice->file)).folder / voice->file};
}

std::vector<PublishedVoice> Fetch::voice_index() {
  const Part part = voice_index_part();
  std::optional<Snapshot> snapshot = find_whole(settings_.cache, part);
  if (!snapshot || examine(*snapshot) == Condition::damaged) snapshot = plan(part, /*verify=*/true);
  if (!snapshot) throw not_on_hub(part);
  download_planned(part.name);
  return read_voice_index(snapshot->folder / kVoiceIndexFile);
}

Config Fetch::key_file(const Part& part) {
  std::optional<RemoteRepository> remote = open(part, part.revision);
  if (!remote) throw not_on_hub(part);
  return remote->config(part.key_file);
}

std::optional<Snapshot> Fetch::plan(const Part& part, bool verify) {
  std::string revision = part.revision;
  if (std::optional<Snapshot> snapshot = find_whole(settings_.cache, part)) {
    const Condition condition = verify ? examine(*snapshot, events_.stop) : Condition::intact;
    if (condition == Condition::intact) {
      LocalFiles local(snapshot->folder);
      part.check(local);
      return snapshot;
    }
    if (!settings_.offline.empty()) {
      throw offline(settings_, fmt::format(fmt::runtime(condition == Condition::damaged
                                                            ? "The copy of {} in the cache is damaged"
                                                            : "The cache does not hold the hashes of {}"),
                                           part.name));
    }
    revision = snapshot->folder.filename().string();
  }

  std::optional<RemoteRepository> remote = open(part, revision);
  if (!remote) return std::nullopt;
  part.check(*remote);
  if (!revision.empty() && remote->commit() != revision) {
    events_.notice(fmt::format("The hub does not have {} at revision {:.7}; taking the newest.", part.name, revision));
  }
  Snapshot snapshot{RepositoryCache(settings_.cache, part.repository).snapshot(remote->commit()), part.files(*remote)};
  for (const std::string& file : snapshot.files) planned_.push_back(remote->describe(file));
  if (remote->is_newest()) newest_.push_back(planned_.back());
  return snapshot;
}

Snapshot Fetch::require(const Part& part) {
  if (const auto snapshot = plan(part, verify_)) return parts_.emplace_back(*snapshot);
  throw not_on_hub(part);
}

std::optional<RemoteRepository> Fetch::open(const Part& part, const std::string& revision) {
  if (!settings_.offline.empty()) {
    throw offline(settings_, fmt::format("The cache {} lacks {}", settings_.cache.string(), part.name));
  }
  if (is_on_github(part.repository)) {
    HttpClient github(settings_, events_);  // That the hub has answered is no reason to wait for this host.
    const std::string folder = fs::path(part.key_file).parent_path();
    return RemoteRepository(http_, list_on_github(github, part.repository, revision, folder));
  }
  return RemoteRepository::open(http_, part.repository, revision, part.key_file);
}

Error Fetch::not_on_hub(const Part& part) const {
  return Error(
      {.code = ErrorCode::model_not_found,
       .field = "model",
       .cause = fmt::format("{} has no {} in {}.", origin_of(settings_.endpoint).value_or("The hub"), part.key_file,
                            part.repository),
       .remedy = "Check the name against `kinevox list`, and if the hub is a mirror, that it carries this model."});
}

void Fetch::download_planned(const std::string& name, const std::vector<std::string>& terms) {
  if (planned_.empty()) return;
  const DownloadResult result = download(http_, events_, name, std::exchange(planned_, {}), terms);
  result_.received += result.received;
  result_.repaired.insert(result_.repaired.end(), result.repaired.begin(), result.repaired.end());
  // Last, so that other clients are not turned from a whole snapshot to an unfinished one.
  for (const RemoteFile& file : std::exchange(newest_, {})) {
    RepositoryCache(settings_.cache, file.repository).set_main(file.commit);
  }
}

std::int64_t Fetch::bytes() const {
  std::uintmax_t bytes = 0;
  for (const Snapshot& part : parts_) {
    for (const std::string& file : part.files) bytes += fs::file_size(part.folder / file);
  }
  return static_cast<std::int64_t>(bytes);
}

}  // namespace kinevox
