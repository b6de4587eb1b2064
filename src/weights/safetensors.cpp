#include "weights/safetensors.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/config.h"
#include "base/error.h"
#include "base/files.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::uint64_t kMostHeaderBytes = 100'000'000;  // The format's own limit.

constexpr std::string_view kFp8 = "F8_E4M3";

struct StoredType {
  std::string_view name;
  std::uint64_t bytes;
  DType dtype;
};

// A file may hold other types, as long as nothing asks for them.
constexpr std::array<StoredType, 8> kTypes = {{{"F32", 4, DType::f32},
                                               {"BF16", 2, DType::bf16},
                                               {"F16", 2, DType::f16},
                                               {"I32", 4, DType::i32},
                                               {"U32", 4, DType::u32},
                                               {"U8", 1, DType::u8},
                                               {kFp8, 1, DType::u8},
                                               {"I8", 1, DType::u8}}};  // Some re-saves hold a tokenizer's text so.

const StoredType* find_type(std::string_view name) {
  const auto* found = std::ranges::find(kTypes, name, &StoredType::name);
  return found == kTypes.end() ? nullptr : found;
}

struct Entry {
  std::string type;
  Shape shape;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::shared_ptr<const MappedFile> file;
  std::span<const std::byte> bytes;
};

using Entries = std::map<std::string, Entry>;

struct Contents {
  Entries entries;
  std::map<std::string, std::string> metadata;
};

bool is_list_of_counts(const Json& list) {
  return list.is_array() && std::all_of(list.begin(), list.end(), [](const Json& count) {
           return count.is_number_unsigned() && count.get<std::uint64_t>() < (std::uint64_t{1} << 62);
         });
}

// Nothing if the description is malformed or contradicts itself.
std::optional<Entry> parse_entry(const Json& description) {
  if (!description.is_object()) return std::nullopt;
  const auto member = [&](const char* key) { return description.value(key, Json()); };
  const Json type = member("dtype");
  const Json shape = member("shape");
  const Json offsets = member("data_offsets");
  if (!type.is_string() || !is_list_of_counts(shape) || !is_list_of_counts(offsets) || offsets.size() != 2) {
    return std::nullopt;
  }
  Entry entry{.type = type, .shape = shape, .begin = offsets[0], .end = offsets[1]};
  if (entry.end < entry.begin) return std::nullopt;
  if (const StoredType* known = find_type(entry.type)) {
    std::uint64_t bytes = known->bytes;
    for (const std::int64_t size : entry.shape) {
      if (__builtin_mul_overflow(bytes, size, &bytes)) return std::nullopt;
    }
    if (bytes != entry.end - entry.begin) return std::nullopt;
  }
  return entry;
}

void add_member(Contents& contents, const std::string& name, const Json& value, const std::string& file) {
  if (name == "__metadata__") {
    for (const auto& note : value.items()) {
      if (note.value().is_string()) contents.metadata.emplace(note.key(), note.value());
    }
    return;
  }
  std::optional<Entry> entry = parse_entry(value);
  if (!entry) throw bad_model_file(file, fmt::format("has a damaged header entry for {}", Json(name).dump()));
  contents.entries.emplace(name, std::move(*entry));
}

Contents parse_header(std::string_view text, const std::string& file) {
  Contents contents;
  std::set<std::string> names;
  std::string name;
  // Each object is taken out as it ends, since the parser then looks through all that it has kept.
  const auto take = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > 3) throw bad_model_file(file, "has a damaged header");
    if (depth == 1 && event == Json::parse_event_t::key) {
      name = parsed.get<std::string>();
      if (!names.insert(name).second) throw bad_model_file(file, fmt::format("lists {} twice", parsed.dump()));
    }
    if (depth != 1 || event != Json::parse_event_t::object_end) return true;
    add_member(contents, name, parsed, file);
    return false;
  };
  const Json rest = Json::parse(text, take, /*allow_exceptions=*/false);
  if (!rest.is_object()) throw bad_model_file(file, "has a damaged header");
  for (const auto& member : rest.items()) add_member(contents, member.key(), member.value(), file);
  return contents;
}

// The length of the data, which the tensors must tile exactly.
std::uint64_t data_length(const Entries& entries, const std::string& file) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
  for (const auto& [name, entry] : entries) ranges.emplace_back(entry.begin, entry.end);
  std::ranges::sort(ranges);
  std::uint64_t length = 0;
  for (const auto& [begin, end] : ranges) {
    if (begin != length) throw bad_model_file(file, "has a damaged header (its tensors overlap or leave gaps)");
    length = end;
  }
  return length;
}

Contents map_file(const fs::path& path) {
  const std::string name = path.string();
  if (!fs::is_regular_file(path)) throw bad_model_file(name, "is missing");
  const auto file = std::make_shared<const MappedFile>(path);
  const std::string_view all(reinterpret_cast<const char*>(file->bytes().data()), file->bytes().size());
  if (all.starts_with("version https://git-lfs")) {
    throw bad_model_file(name, "is a Git LFS pointer and not the weights themselves");
  }
  std::uint64_t header_bytes = 0;
  if (all.size() <= sizeof(header_bytes))
    throw bad_model_file(name, fmt::format("is cut short at {} bytes", all.size()));
  std::memcpy(&header_bytes, all.data(), sizeof(header_bytes));
  if (header_bytes > kMostHeaderBytes || all[sizeof(header_bytes)] != '{') {
    throw bad_model_file(name, "is damaged or is not a safetensors file");
  }
  const std::uint64_t data_start = sizeof(header_bytes) + header_bytes;
  if (data_start > all.size()) throw bad_model_file(name, "is cut short inside its header");

  Contents contents = parse_header(all.substr(sizeof(header_bytes), header_bytes), name);
  if (const std::uint64_t expected = data_start + data_length(contents.entries, name); expected != all.size()) {
    throw bad_model_file(name, fmt::format("is {} ({} bytes where its header describes {})",
                                           all.size() < expected ? "cut short" : "damaged", all.size(), expected));
  }
  for (auto& [key, entry] : contents.entries) {
    entry.file = file;
    entry.bytes = file->bytes().subspan(data_start + entry.begin, entry.end - entry.begin);
  }
  return contents;
}

std::set<fs::path> listed_shards(const fs::path& index) {
  const Config weight_map = Config::load(index)["weight_map"];
  std::set<fs::path> shards;
  for (const std::string& tensor : weight_map.keys()) {
    const auto shard = weight_map[tensor].as<std::string>();
    if (shard.find_first_of("/\\") != std::string::npos) throw weight_map[tensor].unfit("which is outside its folder");
    shards.insert(index.parent_path() / shard);
  }
  return shards;
}

// None if no series has its first shard there.
std::set<fs::path> numbered_shards(const fs::path& file) {
  constexpr int kMostShards = 99;
  const auto shard = [&](int number, int count) {
    return file.parent_path() / fmt::format("{}-{:05}-of-{:05}.safetensors", file.stem().string(), number, count);
  };
  std::set<fs::path> shards;
  for (int count = 1; count <= kMostShards && shards.empty(); ++count) {
    if (!fs::exists(shard(1, count))) continue;
    for (int number = 1; number <= count; ++number) shards.insert(shard(number, count));
  }
  return shards;
}

Contents map_shards(const std::set<fs::path>& shards) {
  Contents all;
  for (const fs::path& shard : shards) {
    Contents part = map_file(shard);
    all.entries.merge(part.entries);
    all.metadata.merge(part.metadata);
  }
  return all;
}

// A Python number that was saved as it was, as a LoRA's alpha often is.
std::optional<float> wide_scalar(const Entry& entry) {
  std::int64_t bits = 0;
  if (!entry.shape.empty() || entry.bytes.size() != sizeof(bits)) return std::nullopt;
  std::memcpy(&bits, entry.bytes.data(), sizeof(bits));
  if (entry.type == "I64") return static_cast<float>(bits);
  if (entry.type == "F64") return static_cast<float>(std::bit_cast<double>(bits));
  return std::nullopt;
}

class Safetensors : public WeightSource {
 public:
  Safetensors(std::string file, Contents contents)
      : file_(std::move(file)), entries_(std::move(contents.entries)), metadata_(std::move(contents.metadata)) {}

  std::string file() const override { return file_; }

  std::vector<std::string> names() const override {
    std::vector<std::string> names;
    for (const auto& [name, entry] : entries_) names.push_back(name);
    return names;
  }

  std::optional<Shape> shape(const std::string& name) const override {
    const auto found = entries_.find(name);
    return found == entries_.end() ? std::nullopt : std::optional(found->second.shape);
  }

  Tensor read(const std::string& name) const override {
    const Entry& entry = entries_.at(name);
    if (const std::optional<float> number = wide_scalar(entry)) return from_floats({&*number, 1}, {}, kHost);
    const StoredType* type = find_type(entry.type);
    // Fp8 is read as bytes, and a layer knows it by its scale. Int8 and NVFP4 have scales of the same name.
    if (type == nullptr || (type->dtype == DType::u8 && (entry.type == kFp8) != entries_.contains(name + "_scale"))) {
      throw bad_model_file(file_,
                           fmt::format("holds {} as {}, which Kinevox does not read", name, Json(entry.type).dump()));
    }
    const std::shared_ptr<const void> mapped(
        entry.bytes.data(), [file = entry.file, bytes = entry.bytes](const void*) { file->release(bytes); });
    if (reinterpret_cast<std::uintptr_t>(mapped.get()) % type->bytes == 0) {
      return borrow(mapped.get(), type->dtype, entry.shape, mapped);
    }
    const auto aligned = std::make_shared<const std::vector<std::byte>>(entry.bytes.begin(), entry.bytes.end());
    return borrow(aligned->data(), type->dtype, entry.shape, aligned);
  }

  std::optional<std::string> metadata(const std::string& key) const override {
    const auto found = metadata_.find(key);
    return found == metadata_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  std::string file_;
  Entries entries_;
  std::map<std::string, std::string> metadata_;
};

}  // namespace

std::shared_ptr<const WeightSource> open_safetensors(const fs::path& file) {
  if (!fs::exists(file)) {
    const fs::path index = file.string() + ".index.json";
    const std::set<fs::path> listed = fs::exists(index) ? listed_shards(index) : std::set<fs::path>();
    // Some of MLX's conversions, its 4-bit Gemma 3 among them, carry the index of the model that they were made from.
    const bool stale = std::ranges::none_of(listed, [](const fs::path& shard) { return fs::exists(shard); });
    if (const std::set<fs::path> numbered = stale ? numbered_shards(file) : std::set<fs::path>(); !numbered.empty()) {
      return std::make_shared<Safetensors>(file.parent_path().string(), map_shards(numbered));
    }
    if (fs::exists(index)) return std::make_shared<Safetensors>(index.string(), map_shards(listed));
  }
  return std::make_shared<Safetensors>(file.string(), map_file(file));
}

}  // namespace kinevox
