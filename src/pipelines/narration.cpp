#include "pipelines/narration.h"

#include <algorithm>
#include <utility>

#include "pipelines/refusals.h"
#include "text/unicode.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

// Of a part, with words, of a text that goes on.
Boundary end_of(std::string_view part) {
  constexpr std::u32string_view kClauseEnds = U",;:—，、；：";
  part = trim(part);
  return kClauseEnds.find(take_last_utf8(part)) == std::u32string_view::npos ? Boundary::sentence : Boundary::clause;
}

bool starts_paragraph(std::string_view part) {
  return std::ranges::count(part.substr(0, part.find_first_not_of(" \t\r\n")), '\n') > 1;
}

}  // namespace

Narration::Narration(SpeechPipeline& pipeline, const SpeechRequest& request, SpeechSink sink, bool more_text)
    : pipeline_(pipeline),
      reading_(reading_of(pipeline.family())),
      narrator_(pipeline.narrator(request, sink.events)),
      output_(std::move(sink), pipeline.sample_rate(), reading_.pauses, narrator_->traits().max_samples),
      piecemeal_(more_text) {
  const Narrator::Traits traits = narrator_->traits();
  outcome_ = {.voice = traits.voice, .speaker = traits.speaker};
  const std::optional<SpokenStyle> style = style_of(request, reading_, traits.language);
  if (more_text) {
    incoming_.emplace(style);
    add_text(request.text);
    return;
  }
  enqueue(cut_into_pieces(style ? to_spoken(request.text, *style) : request.text, reading_, output_.sink().events));
  if (pieces_.empty()) throw nothing_to_say();
}

void Narration::add_text(std::string_view text) {
  incoming_.value().add(text);
  take_incoming();
}

void Narration::end_text() {
  incoming_.value().end();
  take_incoming();
  incoming_.reset();
  if (finished()) finish();
}

void Narration::take_incoming() {
  while (const std::optional<std::string> part = incoming_.value().take()) {
    if (starts_paragraph(*part)) (pieces_.empty() ? last_end_ : pieces_.back().end) = Boundary::paragraph;
    std::vector<Passage> pieces = cut_into_pieces(*part, reading_, output_.sink().events);
    if (!pieces.empty()) pieces.back().end = end_of(*part);
    enqueue(std::move(pieces));
  }
}

void Narration::enqueue(std::vector<Passage> pieces) {
  for (Passage& piece : pieces) {
    total_length_ += spoken_length(piece.text);
    pieces_.push_back(std::move(piece));
  }
}

void Narration::start_piece() {
  outcome_.quantize = pipeline_.load();
  Passage next = std::move(pieces_.front());
  pieces_.pop_front();
  if (foreseen_ > 0) --foreseen_;
  const std::size_t before = std::exchange(said_length_, said_length_ + spoken_length(next.text));
  // Of a text that has no end yet, no share can be told.
  if (!incoming_) output_.start_piece(1.0 * before / total_length_, 1.0 * said_length_ / total_length_);

  output_.pause(std::exchange(last_end_, next.end));
  // In a conversation, the listener has caught up at every piece.
  current_ = {.text = std::move(next.text),
              .alone = !piecemeal_ && before == 0 && pieces_.empty(),
              .urgent = output_.sink().live && (piecemeal_ || before == 0)};
}

bool Narration::take_turn() {
  std::optional<Said> said;
  if (!current_) {
    start_piece();
    if (output_.room() <= 0) said = {.pieces = 0, .truncated = true};
  }
  const Piece& piece = current_.value();
  if (!said) said = narrator_->say(piece, output_);
  if (!said) {
    // Company slows a piece. So for a listener it grows only with the sound that has gone out, and covers the wait.
    const bool may_wait = !output_.sink().live || (!piece.urgent && std::cmp_less(foreseen_ + 1, outcome_.pieces));
    if (may_wait && foreseen_ < pieces_.size() && narrator_->foresee(pieces_[foreseen_].text)) ++foreseen_;
    return false;
  }
  current_.reset();
  outcome_.pieces += said->pieces;
  outcome_.retries += said->retries;
  outcome_.truncated = said->truncated;
  outcome_.duration = output_.duration();
  if (said->truncated) pieces_.clear();
  if (finished()) finish();
  return true;
}

void Narration::say_piece() {
  while (!take_turn()) {
  }
}

void Narration::finish() {
  if (outcome_.pieces == 0) throw nothing_to_say();
  narrator_->finish(output_.sink().events);
  output_.start_piece(1, 1);
  output_.report(1);
}

}  // namespace kinevox
