#include "models/gemma/generator.h"

#include <algorithm>

#include "base/random.h"
#include "models/finite.h"
#include "tensor/ops.h"

namespace kinevox::gemma {

Generator::Generator(const Weights& checkpoint, const EncoderConfig& config, const Residency& residency,
                     const LoadProgress& progress)
    : config_(config), model_(checkpoint, config, residency, progress), head_(model_.tied_head()) {}

Tensor Generator::embed(const Prompt& prompt) const {
  const std::span ids(prompt.ids);
  if (!prompt.picture) return model_.embed(ids);
  const Tensor before = model_.embed(ids.first(prompt.picture_at));
  const Tensor after = model_.embed(ids.subspan(prompt.picture_at + prompt.picture.size(0)));
  return concat({before, cast(prompt.picture, before.dtype()), after}, 0);
}

std::vector<int> Generator::operator()(const Prompt& prompt, const Writing& writing, const Progress& progress) const {
  Tensor x = embed(prompt);
  const int picture_tokens = prompt.picture ? static_cast<int>(prompt.picture.size(0)) : 0;
  Past past(config_, static_cast<int>(x.size(0)), {prompt.picture_at, prompt.picture_at + picture_tokens}, x.device());

  const Tensor options = to_device(sampling_table({&writing.sampling, 1}), x.device());
  std::vector<int> written;
  const auto after_layer = [&] {
    if (progress) progress(static_cast<int>(written.size()));
  };
  for (const float draw : Random(writing.seed).uniform(writing.most_tokens)) {
    const Tensor logits = cast(head_(model_.read_on(x, past, after_layer)), DType::f32);
    require_finite(logits, "Gemma");
    const std::vector<int> next = to_ints(sample(logits, options, from_floats({&draw, 1}, {1}, x.device())));
    if (std::ranges::count(writing.stops, next.front()) > 0) break;
    written.push_back(next.front());
    x = model_.embed(next);
  }
  return written;
}

}  // namespace kinevox::gemma
