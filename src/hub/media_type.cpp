#include "hub/media_type.h"

#include <array>

namespace kinevox {
namespace {

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  std::string_view type;
};

// The first that fits counts.
constexpr auto kSignatures = std::to_array<Signature>({
    {0, "\xFF\xD8\xFF", "image/jpeg"},
    {4, "ftypqt", "video/quicktime"},
    {4, "ftypM4A", "audio/mp4"},
    {4, "ftyp", "video/mp4"},
    {0, "\x1A\x45\xDF\xA3", "video/x-matroska"},
    {8, "AVI ", "video/x-msvideo"},
    {8, "WAVE", "audio/wav"},
    {0, "OggS", "audio/ogg"},
    {0, "fLaC", "audio/flac"},
    {0, "\xFF\xF1", "audio/aac"},
    {0, "\xFF\xF9", "audio/aac"},
    {0, "ID3", "audio/mpeg"},
    {0, "\xFF", "audio/mpeg"},
});

}  // namespace

std::string_view media_type_of(std::string_view content) {
  for (const auto& [offset, bytes, type] : kSignatures) {
    if (content.size() > offset && content.substr(offset).starts_with(bytes)) return type;
  }
  return "application/octet-stream";
}

}  // namespace kinevox
