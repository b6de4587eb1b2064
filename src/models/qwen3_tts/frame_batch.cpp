#include "models/qwen3_tts/frame_batch.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <limits>

#include "tensor/ops.h"

namespace kinevox::qwen3_tts {
namespace {

constexpr int kMinFrames = 2;  // The stop is banned until there are this many.

// The rows of the steps that are recorded.
constexpr std::array kPrefillSizes = {16, 32, 64, 128, FrameBatch::kPrefillChunk};
constexpr std::array kFrameSizes = {1, 2, 4, 8, 16, 32, 48, 64, 96, kMostStreams};

// The places of a frame's tensors.
enum Input { kTalkerInput, kText, kDraws, kPenalties, kMayStop, kTalkerOptions, kPredictorOptions };
enum Output { kCodes, kLogitSums, kNextInput };

// A penalty above 1 lowers a logit whatever its sign.
Tensor penalized(const Tensor& logits, const Tensor& penalties) {
  return maximum(logits, 0) / penalties + minimum(logits, 0) * penalties;
}

Tensor make_bans(const ModelConfig& model, Device device) {
  std::vector<float> bans(std::size_t{2} * model.vocabulary, -std::numeric_limits<float>::infinity());
  std::fill_n(bans.begin(), model.codebook_size, 0.0F);
  std::fill_n(bans.begin() + model.vocabulary, model.codebook_size, 0.0F);
  bans[model.vocabulary + model.codec.eos] = 0;
  return from_floats(bans, {2, model.vocabulary}, device);
}

Error not_finite() {
  return Error({.code = ErrorCode::generation_failed,
                .cause = "The model computed values that are not finite numbers.",
                .remedy = "Its weights may be damaged: download or convert them again."});
}

}  // namespace

KvCache read_prefill(const Talker& talker, const Tensor& prefill) {
  const int count = static_cast<int>(prefill.size(0));
  KvCache cache = talker.make_cache(count);
  for (int start = 0; start < count; start += FrameBatch::kPrefillChunk) {
    const Tensor chunk = slice(prefill, 0, start, std::min(start + FrameBatch::kPrefillChunk, count));
    talker(chunk, from_ints(std::array{start}, talker.device()), cache);
  }
  return cache;
}

FrameBatch::FrameBatch(const Talker& talker, int most, bool pads)
    : talker_(talker),
      most_(most),
      pads_(pads),
      predictor_cache_(talker.predictor().make_cache(most)),
      bans_(make_bans(talker.config(), talker.device())) {
  assert(most >= 1 && most <= kMostStreams);
}

void FrameBatch::record() {
  if (!pads_) return;
  const auto silence = [&](int unread) {
    const int width = talker_.config().talker.attention.width;
    return Utterance({zeros({unread + 1, width}, talker_.device()), zeros({1, width}, talker_.device())}, {},
                     Random(0));
  };
  for (const int rows : kPrefillSizes) {
    Utterance utterance = silence(rows);
    read(utterance);
  }
  for (const int rows : kFrameSizes) {
    Utterance utterance = silence(0);
    if (utterance.make_room(talker_, 1)) draw({&utterance}, std::min(rows, most_));
  }
}

// What padding leaves in the cache lies past the prompt, where frames write before they read.
int FrameBatch::read(Utterance& utterance) {
  const int count = std::min(utterance.unread(), kPrefillChunk);
  const int rows = pads_ ? *std::ranges::lower_bound(kPrefillSizes, count) : count;
  if (!utterance.make_room(talker_, rows)) return 0;
  const auto run = [this](const std::vector<Tensor>& inputs, const Sequences& sequences) {
    return std::vector{talker_(inputs.front(), sequences)};
  };
  SequenceStep& step = prefills_.try_emplace(rows, talker_.device(), Sequences(1, rows), run).first->second;
  const int start = utterance.position_;
  step({{&utterance.cache_, start}},
       {pad(slice(utterance.prompt_.prefill, 0, start, start + count), 0, 0, rows - count)});
  utterance.position_ += count;
  return rows;
}

void FrameBatch::draw(std::span<Utterance* const> utterances) {
  assert(std::ssize(utterances) <= most_);
  std::vector<Utterance*> ready;
  for (Utterance* utterance : utterances) {
    assert(!utterance->ended() && utterance->unread() == 0);
    if (utterance->make_room(talker_, 1)) ready.push_back(utterance);
  }
  const int count = static_cast<int>(ready.size());
  if (count > 0) draw(ready, pads_ ? std::min(*std::ranges::lower_bound(kFrameSizes, count), most_) : count);
}

void FrameBatch::draw(const std::vector<Utterance*>& utterances, int rows) {
  const ModelConfig& model = talker_.config();
  const int count = static_cast<int>(utterances.size());
  std::vector<Sequences::Member> members;
  std::vector<Tensor> inputs, texts;
  std::vector<float> draws(static_cast<std::size_t>(model.groups) * rows);
  std::vector<float> penalties(static_cast<std::size_t>(rows) * model.vocabulary, 1);
  std::vector<int> may_stop(rows);
  std::vector<Sampling> talker_options(rows, {.temperature = 0});
  std::vector<Sampling> predictor_options = talker_options;
  for (int i = 0; i < count; ++i) {
    Utterance& own = *utterances[i];
    members.push_back({&own.cache_, own.position_});
    inputs.push_back(own.input());
    texts.push_back(own.text());
    const std::vector<float> uniform = own.random_.uniform(model.groups);
    for (int group = 0; group < model.groups; ++group) draws[group * rows + i] = uniform[group];
    for (const Frame& said : own.frames_)
      penalties[i * model.vocabulary + said.front()] = own.config_.repetition_penalty;
    may_stop[i] = own.frames_.size() >= kMinFrames ? 1 : 0;
    talker_options[i] = own.config_.talker;
    predictor_options[i] = own.config_.predictor;
  }
  inputs.resize(rows, Tensor(inputs.front()));  // Any values do for padding.
  texts.resize(rows, Tensor(texts.front()));

  const auto run = [this](const std::vector<Tensor>& in, const Sequences& sequences) { return frame(in, sequences); };
  SequenceStep& step = frames_.try_emplace(rows, talker_.device(), Sequences(rows, 1), run).first->second;
  const std::vector<Tensor> outputs =
      step(std::move(members), {concat(inputs, 0), concat(texts, 0), from_floats(draws, {std::ssize(draws)}, kHost),
                                from_floats(penalties, {rows, model.vocabulary}, kHost), from_ints(may_stop, kHost),
                                sampling_table(talker_options), sampling_table(predictor_options)});

  const Tensor next = compact(outputs[kNextInput]);  // The step's own holds only until it runs again.
  const std::vector<float> sums = to_floats(outputs[kLogitSums]);
  const std::vector<int> codes = to_ints(outputs[kCodes]);
  for (int i = 0; i < count; ++i) {
    if (!std::isfinite(sums[i])) {
      utterances[i]->end(std::make_exception_ptr(not_finite()));
      continue;
    }
    Frame drawn(model.groups);
    for (int group = 0; group < model.groups; ++group) drawn[group] = codes[group * rows + i];
    utterances[i]->accept(std::move(drawn), slice(next, 0, i, i + 1), model);
  }
}

// Draws and codes are [groups · rows], one group after another.
std::vector<Tensor> FrameBatch::frame(const std::vector<Tensor>& inputs, const Sequences& sequences) {
  const int rows = sequences.count();
  const auto draws = [&](int group) { return slice(inputs[kDraws], 0, group * rows, (group + 1) * rows); };
  const Tensor state = talker_(inputs[kTalkerInput], sequences);
  const std::int64_t width = state.size(1);
  std::vector<Tensor> logits = {talker_.logits(state)};
  const Tensor allowed = penalized(logits.back(), inputs[kPenalties]) + take_rows(bans_, inputs[kMayStop]);
  std::vector<Tensor> codes = {sample(allowed, inputs[kTalkerOptions], draws(0))};
  std::vector<Tensor> embeddings = {talker_.embed_codec(codes.back())};

  const CodePredictor& predictor = talker_.predictor();
  for (int group = 1; group < talker_.config().groups; ++group) {
    const Tensor x = group == 1 ? reshape(concat({state, embeddings.back()}, 1), {-1, width}) : embeddings.back();
    logits.push_back(predictor.logits(group, x, predictor_cache_));
    codes.push_back(sample(logits.back(), inputs[kPredictorOptions], draws(group)));
    embeddings.push_back(predictor.embed(group, codes.back()));
  }

  embeddings.push_back(inputs[kText]);
  const Tensor next = sum(reshape(concat(embeddings, 1), {rows, -1, width}), 1);
  return {concat(codes, 0), sum(concat(logits, 1), 1), reshape(next, {rows, width})};
}

}  // namespace kinevox::qwen3_tts
