#include "models/qwen3_tts/frame_generator.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <limits>

#include "tensor/ops.h"

namespace kinevox::qwen3_tts {
namespace {

constexpr int kMinFrames = 2;       // The stop is banned until there are this many.
constexpr int kPrefillChunk = 256;  // Positions at a time, which bounds the activations of a long prompt.
constexpr float kBanned = -std::numeric_limits<float>::infinity();

// The places of a step's tensors.
enum Input { kTalkerInput, kPosition, kText, kDraws, kPenalties, kBans };
enum Output { kCodes, kLogitSum, kNextInput };

Tensor row(const Tensor& x, std::int64_t index) { return slice(x, 0, index, index + 1); }

Tensor on_host(const std::vector<float>& values) { return from_floats(values, {std::ssize(values)}, kHost); }

// A penalty above 1 lowers a logit whatever its sign.
Tensor penalized(const Tensor& logits, const Tensor& penalties) {
  return maximum(logits, 0) / penalties + minimum(logits, 0) * penalties;
}

void read_positions(const Talker& talker, const Tensor& prefill, int first, int end, KvCache& cache) {
  for (int start = first; start < end; start += kPrefillChunk) {
    const Tensor chunk = slice(prefill, 0, start, std::min(start + kPrefillChunk, end));
    talker(chunk, from_ints(std::array{start}, talker.device()), cache);
  }
}

}  // namespace

KvCache read_prefill(const Talker& talker, const Tensor& prefill) {
  const int count = static_cast<int>(prefill.size(0));
  KvCache cache = talker.make_cache(count);
  read_positions(talker, prefill, 0, count, cache);
  return cache;
}

FrameGenerator::FrameGenerator(const Talker& talker, const Prompt& prompt, const GenerationConfig& config,
                               Random random)
    : talker_(talker),
      config_(config),
      random_(random),
      predictor_cache_(talker.predictor().make_cache()),
      queue_(prompt.queue),
      first_position_(static_cast<int>(prompt.prefill.size(0)) - 1),
      penalties_(talker.config().vocabulary, 1),
      bans_(talker.config().vocabulary, kBanned),
      replay_(talker.device(), [this](const std::vector<Tensor>& inputs) { return step(inputs); }) {
  std::fill_n(bans_.begin(), talker.config().codebook_size, 0.0F);
  talker_cache_ = talker.make_cache(first_position_ + config.max_tokens);
  for (std::size_t layer = 0; layer < prompt.known.size(); ++layer) restore(talker_cache_[layer], prompt.known[layer]);
  const int known = prompt.known.empty() ? 0 : static_cast<int>(prompt.known.front().keys.size(1));

  // The prompt's last position is left to the first step, which is then like every other.
  read_positions(talker, prompt.prefill, known, first_position_, talker_cache_);
  input_ = row(prompt.prefill, first_position_);
}

std::vector<Tensor> FrameGenerator::step(const std::vector<Tensor>& inputs) {
  const Tensor state = talker_(inputs[kTalkerInput], inputs[kPosition], talker_cache_);
  std::vector<Tensor> logits = {talker_.logits(state)};
  const Tensor allowed = penalized(logits.back(), inputs[kPenalties]) + inputs[kBans];
  std::vector<Tensor> codes = {sample(allowed, config_.talker, row(inputs[kDraws], 0))};
  std::vector<Tensor> embeddings = {talker_.embed_codec(codes.back())};

  const CodePredictor& predictor = talker_.predictor();
  for (int group = 1; group < talker_.config().groups; ++group) {
    const Tensor x = group == 1 ? concat({state, embeddings.back()}, 0) : embeddings.back();
    logits.push_back(predictor.logits(group, x, predictor_cache_));
    codes.push_back(sample(logits.back(), config_.predictor, row(inputs[kDraws], group)));
    embeddings.push_back(predictor.embed(group, codes.back()));
  }

  embeddings.push_back(inputs[kText]);
  return {concat(codes, 0), sum(concat(logits, 1), 1), sum(concat(embeddings, 0), 0)};
}

std::optional<Frame> FrameGenerator::next() {
  assert(tokens_ < config_.max_tokens);
  const ModelConfig& model = talker_.config();
  if (tokens_ == kMinFrames) bans_[model.codec.eos] = 0;
  const std::vector<Tensor> outputs =
      replay_({input_, from_ints(std::array{first_position_ + tokens_}, kHost),
               row(queue_, std::min<std::int64_t>(tokens_, queue_.size(0) - 1)), on_host(random_.uniform(model.groups)),
               on_host(penalties_), on_host(bans_)});
  ++tokens_;
  if (!std::isfinite(to_floats(outputs[kLogitSum]).front())) {
    throw Error({.code = ErrorCode::generation_failed,
                 .cause = "The model computed values that are not finite numbers.",
                 .remedy = "Its weights may be damaged: download or convert them again."});
  }
  Frame frame = to_ints(outputs[kCodes]);
  if (frame.front() == model.codec.eos) return std::nullopt;
  penalties_[frame.front()] = config_.repetition_penalty;
  input_ = outputs[kNextInput];
  return frame;
}

}  // namespace kinevox::qwen3_tts
