#include "base/gguf_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/byte_reader.h"
#include "base/wording.h"

namespace kinevox {
namespace {

// LTX has some 4,500 tensors, and Gemma 262,000 tokens.
constexpr std::uint64_t kMostEntries = 1 << 16, kMostElements = 1 << 22, kLongestName = 1024, kMostAxes = 8;
constexpr std::uint64_t kLongestAxis = 1 << 30;

constexpr std::uint32_t kString = 8, kList = 9;

struct NumberType {
  std::uint64_t bytes = 0;
  double (*read)(ByteReader&) = nullptr;
};

template <class T>
constexpr NumberType kNumber = {sizeof(T), [](ByteReader& in) { return static_cast<double>(in.number<T>()); }};

// By the numbers of the metadata's types.
constexpr std::array<NumberType, 13> kNumberTypes = {
    kNumber<std::uint8_t>,  kNumber<std::int8_t>,  kNumber<std::uint16_t>, kNumber<std::int16_t>,
    kNumber<std::uint32_t>, kNumber<std::int32_t>, kNumber<float>,         kNumber<std::uint8_t>,
    NumberType(),           NumberType(),          kNumber<std::uint64_t>, kNumber<std::int64_t>,
    kNumber<double>};

Error damaged(const std::string& file, std::string_view how) {
  return bad_model_file(file, fmt::format("has a damaged header ({})", how));
}

std::string_view read_string(ByteReader& in) { return in.take(in.number<std::uint64_t>()); }

std::string read_name(ByteReader& in, const std::string& file) {
  const std::string_view name = read_string(in);
  if (name.size() > kLongestName) throw damaged(file, "a name is too long");
  return std::string(name);
}

void check_version(ByteReader& in, const std::string& file) {
  if (in.rest().starts_with("version https://git-lfs")) {
    throw bad_model_file(file, "is a Git LFS pointer and not the weights themselves");
  }
  if (in.take(4) != "GGUF") throw bad_model_file(file, "is damaged or is not a GGUF file");
  if (const auto version = in.number<std::uint32_t>(); version != 2 && version != 3) {
    throw bad_model_file(file, "is big-endian or of another GGUF version than 2 or 3");
  }
}

const GgufLayout& layout_numbered(std::uint32_t type, const std::string& tensor, const std::string& file) {
  for (const GgufLayout& layout : kGgufLayouts) {
    if (static_cast<std::uint32_t>(layout.type) == type) return layout;
  }
  throw Error({.code = ErrorCode::bad_model,
               .cause = fmt::format("{} holds {} in GGUF's type {}, which Kinevox does not read.", file,
                                    printable(tensor), type),
               .remedy = "Use a file in Q8_0, or in one of the K types such as Q4_K_M."});
}

// Nothing if it could not fit any file.
std::optional<std::int64_t> count_of(const std::vector<std::int64_t>& shape) {
  std::int64_t count = 1;
  for (const std::int64_t size : shape) {
    if (__builtin_mul_overflow(count, size, &count) || count >> 48 != 0) return std::nullopt;
  }
  return count;
}

}  // namespace

bool is_gguf(const std::filesystem::path& file) { return lower_case(file.extension().string()) == ".gguf"; }

GgufFile::GgufFile(const std::filesystem::path& path) : name_(path.string()) {
  if (!std::filesystem::is_regular_file(path)) throw bad_model_file(name_, "is missing");
  mapping_ = std::make_shared<const MappedFile>(path);
  ByteReader in({reinterpret_cast<const char*>(mapping_->bytes().data()), mapping_->bytes().size()}, name_);
  check_version(in, name_);
  const auto tensors = in.number<std::uint64_t>();
  const auto keys = in.number<std::uint64_t>();
  if (tensors > kMostEntries || keys > kMostEntries) throw damaged(name_, "it counts too many entries");
  for (std::uint64_t i = 0; i < keys; ++i) {
    const std::string key = read_name(in, name_);
    if (!metadata_.emplace(key, read_value(in)).second) throw damaged(name_, "it lists a key twice");
  }
  if (number("split.count").value_or(1) > 1) {
    throw Error({.code = ErrorCode::bad_model,
                 .cause = fmt::format("{} is one part of a GGUF file that was split.", name_),
                 .remedy = "Join the parts with `llama-gguf-split --merge`."});
  }
  read_tensors(in, tensors);
}

GgufFile::Value GgufFile::read_value(ByteReader& in) const {
  Value value{.type = in.number<std::uint32_t>(), .is_list = false, .count = 1};
  if (value.type == kList) value = {in.number<std::uint32_t>(), true, in.number<std::uint64_t>()};
  if (value.type >= kNumberTypes.size() || value.type == kList) throw damaged(name_, "a value is of no known kind");
  if (value.count > kMostElements) throw damaged(name_, "a list is too long");
  const std::string_view start = in.rest();
  if (value.type == kString) {
    for (std::uint64_t i = 0; i < value.count; ++i) read_string(in);
  } else {
    in.take(value.count * kNumberTypes.at(value.type).bytes);
  }
  value.bytes = start.substr(0, start.size() - in.rest().size());
  return value;
}

void GgufFile::read_tensors(ByteReader& in, std::uint64_t count) {
  struct Place {
    std::uint64_t offset, bytes;
    Entry* entry;
  };
  std::vector<Place> places;
  for (std::uint64_t i = 0; i < count; ++i) {
    const std::string name = read_name(in, name_);
    const auto misshapen = [&] { return damaged(name_, printable(name) + " has an impossible shape"); };
    const auto axes = in.number<std::uint32_t>();
    if (axes > kMostAxes) throw misshapen();
    std::vector<std::int64_t> shape(axes);
    for (auto size = shape.rbegin(); size != shape.rend(); ++size) {  // The file has the innermost first.
      const auto stored = in.number<std::uint64_t>();
      if (stored == 0 || stored > kLongestAxis) throw misshapen();
      *size = static_cast<std::int64_t>(stored);
    }
    const GgufLayout& layout = layout_numbered(in.number<std::uint32_t>(), name, name_);
    const std::optional<std::int64_t> values = count_of(shape);
    if (!values || (shape.empty() ? 1 : shape.back()) % layout.values != 0) throw misshapen();
    const auto [entry, is_new] = tensors_.emplace(name, Entry{&layout, std::move(shape)});
    if (!is_new) throw damaged(name_, fmt::format("it lists {} twice", printable(name)));
    restore_shape(name, entry->second);
    places.push_back({in.number<std::uint64_t>(), static_cast<std::uint64_t>(*values / layout.values * layout.bytes),
                      &entry->second});
  }

  const double stated = number("general.alignment").value_or(32);
  const std::uint64_t alignment = stated >= 8 && stated <= 1 << 20 ? static_cast<std::uint64_t>(stated) : 0;
  if (!std::has_single_bit(alignment)) throw damaged(name_, "its alignment is impossible");
  const std::span<const std::byte> all = mapping_->bytes();
  const std::uint64_t start = (all.size() - in.rest().size() + alignment - 1) / alignment * alignment;
  const std::span<const std::byte> data = all.subspan(std::min<std::uint64_t>(start, all.size()));
  std::ranges::sort(places, {}, &Place::offset);
  std::uint64_t end = 0;
  for (const auto& [offset, bytes, entry] : places) {
    if (offset < end || offset % alignment != 0) throw damaged(name_, "its tensors overlap or are out of line");
    if (offset > data.size() || bytes > data.size() - offset) {
      throw bad_model_file(name_, fmt::format("is cut short at {} bytes", all.size()));
    }
    entry->bytes = data.subspan(offset, bytes);
    end = offset + bytes;
  }
}

void GgufFile::restore_shape(const std::string& name, Entry& entry) const {
  const std::vector<double> sizes = numbers("comfy.gguf.orig_shape." + name);
  if (sizes.empty()) return;
  const auto is_size = [](double size) { return size >= 1 && size <= kLongestAxis; };
  std::vector<std::int64_t> shape;
  if (sizes.size() <= kMostAxes && std::ranges::all_of(sizes, is_size)) shape.assign(sizes.begin(), sizes.end());
  if (shape.empty() || count_of(shape) != count_of(entry.shape)) {
    throw damaged(name_, printable(name) + " has another size than its original shape");
  }
  entry.shape = std::move(shape);
}

std::string_view GgufFile::main_type() const {
  std::map<std::string_view, std::uint64_t> weights = {{"", 0}};
  for (const auto& [name, entry] : tensors_) {
    const GgufLayout& layout = *entry.layout;
    if (layout.is_quantized()) weights[layout.name] += entry.bytes.size() / layout.bytes * layout.values;
  }
  return std::ranges::max_element(weights, {}, [](const auto& type) { return type.second; })->first;
}

std::optional<std::string> GgufFile::text(const std::string& key) const {
  const auto found = metadata_.find(key);
  if (found == metadata_.end() || found->second.is_list || found->second.type != kString) return std::nullopt;
  return texts(key).front();
}

std::optional<double> GgufFile::number(const std::string& key) const {
  const auto found = metadata_.find(key);
  if (found == metadata_.end() || found->second.is_list || found->second.type == kString) return std::nullopt;
  return numbers(key).front();
}

std::vector<std::string> GgufFile::texts(const std::string& key) const {
  const auto found = metadata_.find(key);
  if (found == metadata_.end() || found->second.type != kString) return {};
  ByteReader in(found->second.bytes, name_);
  std::vector<std::string> texts(found->second.count);
  for (std::string& text : texts) text = read_string(in);
  return texts;
}

std::vector<double> GgufFile::numbers(const std::string& key) const {
  const auto found = metadata_.find(key);
  if (found == metadata_.end() || found->second.type == kString) return {};
  ByteReader in(found->second.bytes, name_);
  std::vector<double> numbers(found->second.count);
  for (double& number : numbers) number = kNumberTypes.at(found->second.type).read(in);
  return numbers;
}

}  // namespace kinevox
