// Stands in for base/mapped_origins.cpp, which hears of every mapping. The rest of a mapped file's last page can be
// read, so AddressSanitizer has to be told that it is out of bounds.
#include <sanitizer/asan_interface.h>
#include <unistd.h>

#include "base/mapped_origins.h"

namespace kinevox {
namespace {

std::size_t rest_of_page(std::span<const std::byte> mapping) { return -mapping.size() % ::sysconf(_SC_PAGESIZE); }

}  // namespace

void remember_origin(std::span<const std::byte> mapping, Descriptor /*file*/) {
  ASAN_POISON_MEMORY_REGION(mapping.data() + mapping.size(), rest_of_page(mapping));
}

void forget_origin(std::span<const std::byte> mapping) {
  ASAN_UNPOISON_MEMORY_REGION(mapping.data() + mapping.size(), rest_of_page(mapping));
}

}  // namespace kinevox
