#include "media/photo.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/error.h"
#include "base/files.h"
#include "media/bitmap.h"
#include "media/libvips.h"

namespace kinevox {
namespace {

// libvips would also take documents and scripts, such as SVG and PDF, which can refer to other files.
bool has_photo_loader(std::string_view bytes) {
  if (bytes.empty()) return false;
  const char* loader = vips_foreign_find_load_buffer(bytes.data(), bytes.size());
  if (loader == nullptr) return false;
  constexpr std::array<std::string_view, 8> kKinds = {"Jpeg", "Png", "Spng", "Webp", "Heif", "Tiff", "Gif", "Nsgif"};
  const auto loads = [name = std::string_view(loader)](std::string_view kind) { return name.find(kind) != name.npos; };
  return std::ranges::any_of(kKinds, loads);
}

class Reader {
 public:
  explicit Reader(const std::filesystem::path& path)
      : path_(path), file_(path), bytes_(reinterpret_cast<const char*>(file_.bytes().data()), file_.bytes().size()) {
    if (bytes_.starts_with("BM")) {
      open_bitmap();
    } else if (has_photo_loader(bytes_)) {
      image_.reset(
          vips_image_new_from_buffer(bytes_.data(), bytes_.size(), "", "fail_on", VIPS_FAIL_ON_TRUNCATED, nullptr));
    } else {
      throw refusal("is not a picture that Kinevox can read",
                    "Save it as JPEG or PNG, or check that it is the right file.");
    }
    if (!image_) throw damaged();
    if (std::int64_t{image_->Xsize} * image_->Ysize > kMaxPhotoPixels) {
      throw refusal(fmt::format("has over {} megapixels", kMaxPhotoPixels / 1'000'000), "Scale it down first.");
    }
  }

  Size shown_size() const {
    const bool turned = vips_image_get_orientation_swap(image_.get()) != 0;
    return turned ? Size{image_->Ysize, image_->Xsize} : Size{image_->Xsize, image_->Ysize};
  }

  Picture read() {
    apply(vips_autorot);
    const bool has_profile = vips_image_get_typeof(image_.get(), VIPS_META_ICC_NAME) != 0;
    // A viewer ignores a profile that it cannot use.
    if (has_profile)
      attempt(vips_icc_transform, "srgb", "embedded", TRUE, "intent", VIPS_INTENT_PERCEPTUAL, "depth", 8);
    apply(vips_colourspace, VIPS_INTERPRETATION_sRGB);
    if (vips_image_hasalpha(image_.get()) != 0) {
      const std::unique_ptr<VipsArea, decltype(&vips_area_unref)> white(VIPS_AREA(vips_array_double_newv(1, 255.0)),
                                                                        vips_area_unref);
      apply(vips_flatten, "background", white.get());
    }
    if (const int side = std::max(image_->Xsize, image_->Ysize); side > kLargestPhotoSide) {
      apply(vips_resize, static_cast<double>(kLargestPhotoSide) / side);
    }
    apply(vips_extract_band, 0, "n", 3);
    apply(vips_cast, VIPS_FORMAT_UCHAR);

    std::size_t count = 0;
    const std::unique_ptr<void, decltype(&g_free)> pixels(vips_image_write_to_memory(image_.get(), &count), g_free);
    if (!pixels) throw damaged();
    const auto* first = static_cast<const std::uint8_t*>(pixels.get());
    return {{image_->Xsize, image_->Ysize}, {first, first + count}};
  }

 private:
  void open_bitmap() {
    const std::optional<Bitmap> bitmap = decode_bitmap(bytes_, kMaxPhotoPixels);
    if (!bitmap) {
      throw refusal(fmt::format("is damaged, or has over {} megapixels", kMaxPhotoPixels / 1'000'000),
                    "Save it as JPEG or PNG, or check that it is the right file.");
    }
    image_.reset(vips_image_new_from_memory_copy(bitmap->rgba.data(), bitmap->rgba.size(), bitmap->size.width,
                                                 bitmap->size.height, /*bands=*/4, VIPS_FORMAT_UCHAR));
    if (image_) apply(vips_copy, "interpretation", VIPS_INTERPRETATION_sRGB);
  }

  template <class Operation, class... Arguments>
  bool attempt(Operation operation, Arguments... arguments) {
    VipsImage* result = nullptr;
    if (operation(image_.get(), &result, arguments..., nullptr) != 0) return false;
    image_.reset(result);
    return true;
  }

  template <class Operation, class... Arguments>
  void apply(Operation operation, Arguments... arguments) {
    if (!attempt(operation, arguments...)) throw damaged();
  }

  Error refusal(std::string_view problem, std::string remedy) const {
    return Error({.code = ErrorCode::invalid_request,
                  .field = "image",
                  .cause = fmt::format("{} {}.", path_.string(), problem),
                  .remedy = std::move(remedy)});
  }

  Error damaged() const { return refusal("is damaged or cut short", "Copy or export it again."); }

  const std::filesystem::path& path_;
  MappedFile file_;  // Not read, since a film of many gigabytes is an easy mistake.
  std::string_view bytes_;
  VipsPicture image_;
};

}  // namespace

bool is_photo(const std::filesystem::path& path) {
  start_vips();
  const MappedFile file(path);
  const std::string_view bytes(reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size());
  return bytes.starts_with("BM") || has_photo_loader(bytes);
}

Size photo_size(const std::filesystem::path& path) {
  start_vips();
  return Reader(path).shown_size();
}

Picture read_photo(const std::filesystem::path& path) {
  start_vips();
  return Reader(path).read();
}

}  // namespace kinevox
