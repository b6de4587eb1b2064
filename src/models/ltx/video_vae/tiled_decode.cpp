#include "models/ltx/video_vae/tiled_decode.h"

#include <deque>
#include <utility>

namespace kinevox::ltx {
namespace {

using Frames = std::deque<Tensor>;  // Each is [1, height, width, 3].

// Fades the pieces of one frame along `axis` into one another, in float32.
class Crossfade {
 public:
  Crossfade(std::vector<Span> spans, int axis, Device device) : spans_(std::move(spans)), axis_(axis) {
    for (const Span& span : spans_) {
      Shape shape = {1, 1, 1, 1};
      shape[axis] = span.end() - span.begin;
      weights_.push_back(from_floats(span.weights, shape, device));
    }
  }

  const std::vector<Span>& spans() const { return spans_; }

  // One piece for each span.
  Tensor operator()(const std::vector<Tensor>& pieces) const {
    std::vector<Tensor> whole;
    Tensor overlap;  // What earlier pieces add to the start of this one.
    for (std::size_t i = 0; i < spans_.size(); ++i) {
      Tensor x = pieces[i] * weights_[i];
      const std::int64_t length = x.size(axis_);
      if (overlap) x = x + pad(overlap, axis_, 0, length - overlap.size(axis_));
      const std::int64_t finished = i + 1 < spans_.size() ? spans_[i + 1].begin - spans_[i].begin : length;
      whole.push_back(slice(x, axis_, 0, finished));
      overlap = slice(x, axis_, finished, length);
    }
    return concat(whole, axis_);
  }

 private:
  std::vector<Span> spans_;
  std::vector<Tensor> weights_;
  int axis_;
};

Tensor cut(const Tensor& latent, int axis, const Span& span) {
  return slice(latent, axis, span.latent_begin, span.latent_end);
}

double total_length(const std::vector<Span>& spans) {
  std::size_t total = 0;
  for (const Span& span : spans) total += span.weights.size();
  return static_cast<double>(total);
}

Tensor take_first(Frames& frames) {
  Tensor first = std::move(frames.front());
  frames.pop_front();
  return first;
}

// Takes the first frame of each tile, row by row, and makes them one.
Tensor take_frame(std::vector<Frames>& tiles, const Crossfade& down, const Crossfade& across) {
  std::vector<Tensor> rows, row;
  for (Frames& tile : tiles) {
    row.push_back(take_first(tile));
    if (row.size() == across.spans().size()) rows.push_back(across(std::exchange(row, {})));
  }
  return down(rows);
}

}  // namespace

void decode_tiled(const VideoDecoder& decoder, const Tensor& latent, const Tiling& tiling, const FrameSink& sink,
                  const DecodeProgress& progress) {
  const std::vector<Span> stretches = spans_in_time(latent.size(0), tiling.frames);
  const Crossfade down(spans_in_space(latent.size(1), tiling.height), 1, latent.device());
  const Crossfade across(spans_in_space(latent.size(2), tiling.width), 2, latent.device());
  if (stretches.size() * down.spans().size() * across.spans().size() == 1)
    return decoder.decode(latent, sink, progress);

  const double total = total_length(stretches) * total_length(down.spans()) * total_length(across.spans());
  double done = 0;
  Frames overlap;  // What earlier stretches add to the start of this one.
  for (std::size_t s = 0; s < stretches.size(); ++s) {
    const Span& time = stretches[s];
    std::vector<Frames> tiles;
    for (const Span& row : down.spans()) {
      for (const Span& column : across.spans()) {
        const auto volume = static_cast<double>(time.weights.size() * row.weights.size() * column.weights.size());
        Frames& tile = tiles.emplace_back();
        const auto keep = [&](const Tensor& frames) {
          for (std::int64_t i = 0; i < frames.size(0); ++i) tile.push_back(slice(frames, 0, i, i + 1));
        };
        decoder.decode(cut(cut(cut(latent, 0, time), 1, row), 2, column), keep,
                       [&](double share) { progress((done + share * volume) / total); });
        done += volume;
      }
    }

    const DType dtype = tiles.front().front().dtype();
    const int finished = s + 1 < stretches.size() ? stretches[s + 1].begin : time.end();
    Frames earlier = std::exchange(overlap, {});
    for (int i = time.begin; i < time.end(); ++i) {
      Tensor frame = take_frame(tiles, down, across) * time.weights[i - time.begin];
      if (!earlier.empty()) frame = frame + take_first(earlier);
      if (i < finished) {
        sink(cast(frame, dtype));
      } else {
        overlap.push_back(cast(frame, dtype));
      }
    }
  }
}

}  // namespace kinevox::ltx
