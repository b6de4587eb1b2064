#include "media/still_encoder.h"

#include <fmt/core.h>

#include <stdexcept>

#include "base/error.h"
#include "media/framing.h"
#include "media/libvips.h"

extern "C" {
#include <libavutil/crc.h>
}

namespace kinevox {
namespace {

constexpr int kDefaultQuality = 90;
constexpr int kFullSizeSide = 4096, kFullSizeQuality = 95;  // That is for a model to start from, and no glimpse.
constexpr int kPreviewQuality = 82;
constexpr std::size_t kMostJpegXmpBytes = 60'000;  // It must fit one segment, and libvips drops more in silence.

std::string xmp_of(const std::string& description) {
  std::string text;
  for (const char c : description) {
    if (c == '&' || c == '<' || c == '>') {
      text += fmt::format("&#{};", static_cast<int>(c));
    } else {
      text += c;
    }
  }
  return R"(<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">)"
         R"(<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/">)"
         R"(<dc:description><rdf:Alt><rdf:li xml:lang="x-default">)" +
         text + "</rdf:li></rdf:Alt></dc:description></rdf:Description></rdf:RDF></x:xmpmeta>";
}

// libvips may put XMP in a zTXt chunk, which is for Latin-1 and is not where the standard has readers look.
void insert_xmp(std::string& png, const std::string& xmp) {
  constexpr std::size_t kEndOfHeader = 33;
  const auto big_endian = [](std::uint32_t value) {
    std::string bytes;
    for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(value >> shift);
    return bytes;
  };
  const std::string chunk =
      "iTXtXML:com.adobe.xmp" + std::string(5, '\0') + xmp;  // Not compressed, and in no language.
  const std::uint32_t crc = ~av_crc(av_crc_get_table(AV_CRC_32_IEEE_LE), UINT32_MAX,
                                    reinterpret_cast<const std::uint8_t*>(chunk.data()), chunk.size());
  png.insert(kEndOfHeader, big_endian(chunk.size() - 4) + chunk + big_endian(crc));
}

void set_recipe(VipsImage& image, const StillOptions& options) {
  const std::string xmp = xmp_of(options.recipe);
  if (options.format == ImageFormat::jpeg && xmp.size() > kMostJpegXmpBytes) {
    throw Error({.code = ErrorCode::invalid_request,
                 .field = "metadata",
                 .cause = "The recipe is too long for a JPEG file to hold.",
                 .remedy = "Use PNG or WebP, or leave the metadata out."});
  }
  vips_image_set_blob_copy(&image, VIPS_META_XMP_NAME, xmp.data(), xmp.size());
}

int save(VipsImage* image, const StillOptions& options, void** bytes, std::size_t* count) {
  const int quality = options.quality.value_or(kDefaultQuality);
  const gboolean strip = options.recipe.empty() ? TRUE : FALSE;
  switch (options.format) {
    case ImageFormat::png:
      return vips_pngsave_buffer(image, bytes, count, "strip", TRUE, nullptr);
    case ImageFormat::jpeg:
      return vips_jpegsave_buffer(image, bytes, count, "Q", quality, "strip", strip, nullptr);
    case ImageFormat::webp:
      break;
  }
  return vips_webpsave_buffer(image, bytes, count, "Q", quality, "strip", strip, nullptr);
}

}  // namespace

std::string encode_still(const Picture& picture, const StillOptions& options) {
  start_vips();
  const auto failure = [] {
    return std::runtime_error(fmt::format("libvips could not encode: {}", vips_error_buffer()));
  };
  const VipsPicture image(vips_image_new_from_memory(picture.rgb.data(), picture.rgb.size(), picture.size.width,
                                                     picture.size.height, /*bands=*/3, VIPS_FORMAT_UCHAR));
  if (!image) throw failure();
  image->Type = VIPS_INTERPRETATION_sRGB;
  if (!options.recipe.empty()) set_recipe(*image, options);
  void* bytes = nullptr;
  std::size_t count = 0;
  if (save(image.get(), options, &bytes, &count) != 0) throw failure();
  const std::unique_ptr<void, decltype(&g_free)> owner(bytes, g_free);
  std::string file(static_cast<const char*>(bytes), count);
  if (!options.recipe.empty() && options.format == ImageFormat::png) insert_xmp(file, xmp_of(options.recipe));
  return file;
}

std::string encode_preview(const Picture& picture, int longest_side) {
  const Size size = size_within(picture.size, longest_side);
  const int quality = longest_side >= kFullSizeSide ? kFullSizeQuality : kPreviewQuality;
  return encode_still({size, scale_frames(picture.rgb, picture.size, size)}, {.quality = quality});
}

}  // namespace kinevox
