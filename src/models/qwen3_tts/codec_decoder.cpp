#include "models/qwen3_tts/codec_decoder.h"

#include <algorithm>
#include <array>

#include "models/qwen3_tts/codebook.h"

namespace kinevox::qwen3_tts {
namespace {

constexpr int kChunkFrames = 16;  // Through the vocoder at a time. Its last layers take 0.7 MB a frame, each.

ConvSpec code_projection(const CodecDecoderConfig& c) {
  return {.in = c.code_width / 2, .out = c.code_width, .bias = false};
}

// The first `length` positions, with room for `more` after them.
KvCache resized(KvCache cache, int length, int more) {
  for (KeysAndValues& layer : cache) {
    for (Tensor* past : {&layer.keys, &layer.values}) {
      *past = slice(*past, 1, 0, length);
      if (more > 0) *past = pad(*past, 1, 0, more);
    }
  }
  return cache;
}

}  // namespace

// The fork shares the positions so far, which never change. It has no room, so it moves them before it writes.
CodecDecoder::State CodecDecoder::State::fork() const {
  State fork = *this;
  fork.cache_ = resized(cache_, position_, 0);
  return fork;
}

void CodecDecoder::State::make_room(int frames) {
  if (position_ + frames > cache_.front().keys.size(1)) cache_ = resized(cache_, position_, frames + position_ / 2);
}

CodecDecoder::CodecDecoder(const Weights& checkpoint, const CodecConfig& c)
    : semantic_(checkpoint / "decoder.quantizer.rvq_first.output_proj", code_projection(c.decoder)),
      acoustic_(checkpoint / "decoder.quantizer.rvq_rest.output_proj", code_projection(c.decoder)),
      conv_(checkpoint / "decoder.pre_conv.conv",
            {.in = c.decoder.code_width, .out = c.decoder.latent_width, .taps = 3}),
      in_(checkpoint / "decoder.pre_transformer.input_proj",
          {.in = c.decoder.latent_width, .out = c.decoder.transformer.attention.width, .bias = true}),
      transformer_(checkpoint / "decoder.pre_transformer", c.decoder.transformer),
      out_(checkpoint / "decoder.pre_transformer.output_proj",
           {.in = c.decoder.transformer.attention.width, .out = c.decoder.latent_width, .bias = true}),
      vocoder_(checkpoint / "decoder", c.decoder) {
  const Weights quantizer = checkpoint / "decoder.quantizer";
  for (int group = 0; group < c.groups; ++group) {
    const Weights layer =
        group == 0 ? quantizer / "rvq_first.vq.layers.0" : quantizer / "rvq_rest.vq.layers" / (group - 1);
    codebooks_.push_back(
        load_codebook(layer / "_codebook", "embedding_sum", c.codebook_size, c.decoder.code_width / 2));
  }
}

Tensor CodecDecoder::dequantize(std::span<const Frame> frames) const {
  const auto entries = [&](int group) {
    return take_rows(codebooks_[group], codes_of_group(frames, group, codebooks_[group].device()));
  };
  Tensor rest = entries(1);
  for (int group = 2; group < std::ssize(codebooks_); ++group) rest = rest + entries(group);
  return semantic_(entries(0)) + acoustic_(rest);
}

Tensor CodecDecoder::latents(std::span<const Frame> frames, State& state) const {
  const int count = static_cast<int>(frames.size());
  const Tensor x = in_(conv_(state.history_.extend(dequantize(frames), conv_.reach())));
  state.make_room(count);
  const Tensor h = transformer_(x, from_ints(std::array{state.position_}, x.device()), state.cache_);
  state.position_ += count;
  return out_(h, transformer_.norm().fused());
}

CodecDecoder::State CodecDecoder::start(std::span<const Frame> reference) const {
  State state;
  state.cache_ = transformer_.make_cache(0);
  state.vocoder_ = vocoder_.make_state();
  if (reference.empty()) return state;

  // Nearly all the work of decoding is the vocoder's, and it remembers only a few frames.
  const Tensor x = latents(reference, state);
  vocoder_(slice(x, 0, std::max<std::int64_t>(x.size(0) - vocoder_.reach(), 0), x.size(0)), state.vocoder_);
  return state;
}

Tensor CodecDecoder::operator()(std::span<const Frame> frames, State& state) const {
  std::vector<Tensor> samples;
  for (std::size_t first = 0; first < frames.size(); first += kChunkFrames) {
    const auto chunk = frames.subspan(first, std::min<std::size_t>(kChunkFrames, frames.size() - first));
    samples.push_back(vocoder_(latents(chunk, state), state.vocoder_));
  }
  return concat(samples, 0);
}

}  // namespace kinevox::qwen3_tts
