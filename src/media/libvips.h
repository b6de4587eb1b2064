// For use inside this folder only.
#pragma once

#include <vips/vips.h>

#include <memory>

namespace kinevox {

struct UnrefVipsImage {
  void operator()(VipsImage* image) const noexcept { g_object_unref(image); }
};
using VipsPicture = std::unique_ptr<VipsImage, UnrefVipsImage>;

// Before any other use of libvips. Only the first call does anything.
void start_vips();

}  // namespace kinevox
