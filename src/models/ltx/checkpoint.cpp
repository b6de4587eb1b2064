#include "models/ltx/checkpoint.h"

namespace kinevox::ltx {

Config stored_config(const Weights& file) {
  try {
    return Config::parse(file.source().metadata("config").value_or("{}"), file.source().file());
  } catch (const Error&) {
    return Config::parse("{}", file.source().file());
  }
}

int count_of(const Weights& w) {
  std::size_t left = w.full_names().size();
  for (int count = 1;; ++count) {
    const std::size_t here = (w / (count - 1)).full_names().size();
    if (here == 0 || here == left) return count;
    left -= here;
  }
}

int extent_of(const Weights& w, std::string_view name, int axis) {
  const Shape shape = w.shape(name);
  if (axis >= std::ssize(shape) || shape[axis] < 1 || shape[axis] > (1 << 20)) {
    throw w.unfit(name, "with an impossible shape");
  }
  return static_cast<int>(shape[axis]);
}

Filter filter_of(const Weights& layer, const Shape& shape) {
  return {layer.stored("weight", shape), layer.stored("bias", {shape[0]}), layer.dtype(), layer.device()};
}

}  // namespace kinevox::ltx
