// A .safetensors file, as a worker reads it and as the hub looks into it.
#include "weights/safetensors.h"
#include "fuzz/harness.h"
#include "hub/safetensors_header.h"

namespace kinevox {
namespace {

// An input that starts with its header gets the length that fits, so that a change may also make the header longer.
std::string with_length(std::string_view input) {
  if (!input.starts_with('{')) return std::string(input);
  const std::string_view header = take_part(input);
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length).append(header).append(input);
}

}  // namespace

void fuzz(std::string_view input) {
  const std::filesystem::path file = scratch_file("model.safetensors", with_length(input));
  header_if_whole(file);
  read_all(*open_safetensors(file));
}

}  // namespace kinevox
