#include "jobs/book/piece_store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "base/environment.h"
#include "base/held_file.h"
#include "base/output_file.h"
#include "hub/hash.h"
#include "jobs/private_files.h"
#include "request/checks.h"
#include "request/video_words.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr const char* kRunning = "running";
constexpr const char* kKeys = "keys";

// A trim reads the whole folder, so a job adds this much, or a sixteenth of the limit, between two.
constexpr std::int64_t kLeastBetweenTrims = std::int64_t{16} << 20;

std::int64_t limit_from_environment() {
  const std::optional<std::string> text = environment_variable("KINEVOX_PIECES_LIMIT");
  try {
    return text ? parse_memory_limit(*text) : PieceStore::kUsualLimit;
  } catch (const Error& error) {
    throw refusal("", "KINEVOX_PIECES_LIMIT: " + error.details().cause, error.details().remedy);
  }
}

fs::path record_of(fs::path audio) { return audio.replace_extension(".json"); }

// Also clears away what dead jobs left.
std::set<std::string> keys_in_use(const fs::path& folder) {
  std::set<std::string> keys;
  std::error_code ignored;
  for (const fs::directory_entry& job : fs::directory_iterator(folder / kRunning, ignored)) {
    const Descriptor file(::open((job.path() / kKeys).c_str(), O_RDONLY | O_CLOEXEC));
    if (!file || ::flock(file.get(), LOCK_SH | LOCK_NB) == 0) {
      fs::remove_all(job.path(), ignored);
      continue;
    }
    std::istringstream list(read_file(path_of(file)));
    for (std::string key; list >> key;) keys.insert(key);
  }
  return keys;
}

struct Entry {
  std::string name;
  std::int64_t bytes = 0;
  fs::file_time_type used = fs::file_time_type::min();
};

// The least recently used first. Half a piece counts as one, so that it is evicted too.
std::vector<Entry> list_pieces(const fs::path& folder) {
  std::map<std::string, Entry> found;
  std::error_code ignored;
  for (const fs::directory_entry& file : fs::directory_iterator(folder, ignored)) {
    const fs::path extension = file.path().extension();
    const fs::file_time_type changed = file.last_write_time(ignored);
    // Where files cannot be written without a name, a kill leaves a draft.
    if (extension == ".part" && changed < fs::file_time_type::clock::now() - std::chrono::hours(24)) {
      fs::remove(file.path(), ignored);
    }
    if (extension != ".flac" && extension != ".json") continue;
    const std::string name = file.path().stem();
    Entry& entry = found[name];
    entry = {name, entry.bytes + size_of(file.path()), std::max(entry.used, changed)};
  }
  std::vector<Entry> entries;
  entries.reserve(found.size());
  for (auto& [name, entry] : found) entries.push_back(std::move(entry));
  std::ranges::sort(entries, {}, &Entry::used);
  return entries;
}

void count(PieceUsage& usage, const Entry& entry) {
  ++usage.pieces;
  usage.bytes += entry.bytes;
}

}  // namespace

PieceStore::Hold::Hold(const PieceStore& store, std::span<const std::string> keys) {
  const Descriptor lock = store.lock();
  std::string name = private_folder(store.folder() / kRunning) / "XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw io_error("make", name);
  folder_ = name;
  keys_ = new_private_file(folder_ / kKeys);
  if (::flock(keys_.get(), LOCK_EX) != 0) throw io_error("lock", name);
  write_all(keys_.get(), fmt::format("{}", fmt::join(keys, "\n")), name);
}

PieceStore::Hold::~Hold() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

PieceStore::PieceStore() : PieceStore(data_folder() / "pieces", limit_from_environment()) {}

std::optional<StoredPiece> PieceStore::find(const std::string& key, int take) const {
  const fs::path file = file_of(key, take);
  try {
    auto piece = Json::parse(read_file(record_of(file))).get<StoredPiece>();
    if (sha256(read_file(file)) != piece.digest) return std::nullopt;
    piece.file = file;
    ::utimensat(AT_FDCWD, record_of(file).c_str(), nullptr, 0);
    return piece;
  } catch (const Error&) {
    return std::nullopt;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

StoredPiece PieceStore::add(const std::string& key, int take, const std::function<SpeechResult(int)>& say) const {
  StoredPiece piece{.file = file_of(key, take)};
  OutputFile audio(piece.file);
  piece.said = say(audio.descriptor());
  {
    const Descriptor held = lock();
    if (std::optional<StoredPiece> first = find(key, take)) return *std::move(first);
    piece.digest = sha256(read_file(audio.commit()));
    update(piece);
  }
  added_ += size_of(piece.file);
  if (added_ > std::max(limit_ / 16, kLeastBetweenTrims)) {
    added_ = 0;
    trim(limit_);
  }
  return piece;
}

void PieceStore::update(const StoredPiece& piece) const {
  const fs::path path = record_of(piece.file);
  OutputFile record(path);
  write_all(record.descriptor(), Json(piece).dump(-1, ' ', false, Json::error_handler_t::replace), path.string());
  record.commit();
}

PieceCensus PieceStore::trim(std::int64_t bytes) const {
  if (std::error_code absent; !fs::exists(folder_, absent)) return {};
  const Descriptor held = lock();
  const std::set<std::string> used = keys_in_use(folder_);
  const std::vector<Entry> entries = list_pieces(folder_);
  std::int64_t total = 0;
  for (const Entry& entry : entries) total += entry.bytes;

  PieceCensus census;
  for (const Entry& entry : entries) {
    const bool in_use = used.contains(entry.name.substr(0, entry.name.find('-')));
    const bool kept = in_use || (bytes > 0 && total - census.deleted.bytes <= bytes);
    if (in_use) count(census.in_use, entry);
    count(kept ? census.kept : census.deleted, entry);
    if (kept) continue;
    delete_file(folder_ / (entry.name + ".json"));
    delete_file(folder_ / (entry.name + ".flac"));
  }
  return census;
}

PieceCensus PieceStore::census() const { return trim(std::numeric_limits<std::int64_t>::max()); }

fs::path PieceStore::file_of(const std::string& key, int take) const {
  return folder_ / fmt::format("{}-{}.flac", key, take);
}

// Each call opens the file anew, so threads exclude each other as processes do.
Descriptor PieceStore::lock() const {
  std::error_code reported_below;
  fs::create_directories(folder_.parent_path(), reported_below);
  Descriptor file = open_file(private_folder(folder_) / ".lock", O_RDWR | O_CREAT, 0600);
  while (::flock(file.get(), LOCK_EX) != 0) {
    if (errno != EINTR) throw io_error("lock", folder_.string());
  }
  return file;
}

}  // namespace kinevox
