#include "base/mapped_origins.h"

#include <functional>
#include <map>
#include <mutex>

namespace kinevox {
namespace {

struct Mapping {
  std::size_t size;
  Descriptor file;
};

struct Mappings {
  std::mutex mutex;
  std::map<std::uintptr_t, Mapping, std::greater<>> by_start;
};

Mappings& mappings() {
  static Mappings& all = *new Mappings;  // Never destroyed, since a static object may hold a mapped file.
  return all;
}

std::uintptr_t number_of(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

}  // namespace

std::optional<MappedOrigin> origin_of(const void* address) {
  auto& [mutex, by_start] = mappings();
  const std::scoped_lock lock(mutex);
  const auto found = by_start.lower_bound(number_of(address));
  if (found == by_start.end()) return std::nullopt;
  const std::size_t offset = number_of(address) - found->first;
  if (offset >= found->second.size) return std::nullopt;
  return MappedOrigin{found->second.file.get(), static_cast<std::int64_t>(offset)};
}

void remember_origin(std::span<const std::byte> mapping, Descriptor file) {
  const std::scoped_lock lock(mappings().mutex);
  mappings().by_start.emplace(number_of(mapping.data()), Mapping{mapping.size(), std::move(file)});
}

void forget_origin(std::span<const std::byte> mapping) {
  const std::scoped_lock lock(mappings().mutex);
  mappings().by_start.erase(number_of(mapping.data()));
}

}  // namespace kinevox
