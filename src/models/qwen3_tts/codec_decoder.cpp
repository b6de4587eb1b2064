#include "models/qwen3_tts/codec_decoder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "models/qwen3_tts/codebook.h"

namespace kinevox::qwen3_tts {
namespace {

ConvSpec code_projection(const CodecDecoderConfig& c) {
  return {.in = c.code_width / 2, .out = c.code_width, .bias = false};
}

Tensor codes_of(std::span<const Frame> frames, std::size_t groups, Device device) {
  std::vector<int> codes;
  for (std::size_t group = 0; group < groups; ++group) {
    for (const Frame& frame : frames) codes.push_back(frame.at(group));
  }
  return from_ints(codes, device);
}

}  // namespace

// The fork shares the positions so far, which never change. It has no room, so it moves them before it writes.
CodecDecoder::State CodecDecoder::State::fork() const {
  State fork = *this;
  for (KeysAndValues& layer : fork.cache_)
    layer = {slice(layer.keys, 1, 0, position_), slice(layer.values, 1, 0, position_)};
  return fork;
}

void CodecDecoder::State::make_room(int frames) {
  if (position_ + frames <= cache_.front().keys.size(1)) return;
  cache_ = regrown(cache_, position_, position_ + frames + std::max(position_ / 2, 4 * kChunkFrames));
}

std::vector<ConvHistory*> CodecDecoder::Histories::all() {
  std::vector<ConvHistory*> all = {&first, &vocoder.first, &vocoder.last};
  for (ConvHistory& upsampler : vocoder.upsamplers) all.push_back(&upsampler);
  for (VocoderBlock::State& block : vocoder.blocks) {
    all.push_back(&block.up);
    for (ConvHistory& unit : block.units) all.push_back(&unit);
  }
  return all;
}

Tensor CodecDecoder::Histories::packed() {
  std::vector<Tensor> tails;
  for (const ConvHistory* history : all()) tails.push_back(reshape(history->tail(), {-1}));
  return concat(tails, 0);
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

  // One frame shows how much each convolution remembers.
  Histories histories{.vocoder = vocoder_.make_state()};
  vocoder_(out_(embed(from_ints(Frame(c.groups), device()), histories)), histories.vocoder);
  for (const ConvHistory* history : histories.all()) tail_shapes_.push_back(history->tail().shape());
  no_tails_ = zeros(histories.packed().shape(), device());
}

void CodecDecoder::record() const {
  if (!Replay::records_on(device())) return;
  State state = start();
  (*this)(std::vector(2 * kChunkFrames - 1, Frame(codebooks_.size())), state);
}

CodecDecoder::Histories CodecDecoder::unpack(const Tensor& tails) const {
  Histories histories{.vocoder = vocoder_.make_state()};
  std::int64_t end = 0;
  auto shape = tail_shapes_.begin();
  for (ConvHistory* history : histories.all()) {
    const std::int64_t begin = std::exchange(end, end + shape->at(0) * shape->at(1));
    *history = ConvHistory(reshape(slice(tails, 0, begin, end), *shape++));
  }
  return histories;
}

Tensor CodecDecoder::embed(const Tensor& codes, Histories& histories) const {
  const std::int64_t count = codes.size(0) / std::ssize(codebooks_);
  const auto entries = [&](int group) {
    return take_rows(codebooks_[group], slice(codes, 0, group * count, (group + 1) * count));
  };
  Tensor rest = entries(1);
  for (int group = 2; group < std::ssize(codebooks_); ++group) rest = rest + entries(group);
  return in_(conv_(histories.first.extend(semantic_(entries(0)) + acoustic_(rest), conv_.reach())));
}

CodecDecoder::State CodecDecoder::start(std::span<const Frame> reference) const {
  State state;
  state.position_ = static_cast<int>(reference.size());
  state.cache_ = transformer_.make_cache(state.position_);
  state.tails_ = no_tails_;
  if (reference.empty()) return state;

  // Nearly all the work of decoding is the vocoder's, and it remembers only a few frames.
  Histories histories = unpack(no_tails_);
  const Tensor x = embed(codes_of(reference, codebooks_.size(), device()), histories);
  const Tensor h = transformer_(x, from_ints(std::array{0}, device()), state.cache_);
  const Tensor last = slice(h, 0, std::max(state.position_ - vocoder_.reach(), 0), state.position_);
  vocoder_(out_(last, transformer_.norm().fused()), histories.vocoder);
  state.tails_ = histories.packed();
  return state;
}

Tensor CodecDecoder::decode_chunk(std::span<const Frame> frames, State& state) const {
  const auto run = [this](const std::vector<Tensor>& inputs, const Sequences& sequences) {
    Histories histories = unpack(inputs[1]);
    const Tensor h = transformer_(embed(inputs[0], histories), sequences);
    const Tensor samples = vocoder_(out_(h, transformer_.norm().fused()), histories.vocoder);
    return std::vector{samples, histories.packed()};
  };
  const int count = static_cast<int>(frames.size());
  SequenceStep& step = chunks_.try_emplace(count, device(), Sequences(1, count), run).first->second;
  state.make_room(count);
  const std::vector<Tensor> outputs =
      step({{&state.cache_, state.position_}}, {codes_of(frames, codebooks_.size(), kHost), state.tails_});
  state.position_ += count;
  state.tails_ = compact(outputs[1]);
  return compact(outputs[0]);
}

Tensor CodecDecoder::operator()(std::span<const Frame> frames, State& state) const {
  std::vector<Tensor> samples;
  while (!frames.empty()) {
    std::size_t count = std::min<std::size_t>(kChunkFrames, frames.size());
    if (Replay::records_on(device())) count = std::bit_floor(count);  // So that there are few to record.
    samples.push_back(decode_chunk(frames.first(count), state));
    frames = frames.subspan(count);
  }
  return concat(samples, 0);
}

}  // namespace kinevox::qwen3_tts
