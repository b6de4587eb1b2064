#pragma once

#include <fmt/core.h>

#include <string_view>

#include "base/error.h"
#include "tensor/ops.h"

namespace kinevox {

// Throws a generation_failed error that names `stage`, if `x` holds a NaN or an infinity.
inline void require_finite(const Tensor& x, std::string_view stage) {
  if (all_finite(x)) return;
  throw Error(
      {.code = ErrorCode::generation_failed,
       .cause = fmt::format("Values that are not finite came out of {}.", stage),
       .remedy = "Try another seed. If it happens again, the model's files may be damaged: download them again."});
}

}  // namespace kinevox
