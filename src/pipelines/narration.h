// One request for speech in progress: text in, samples out, a piece at a time. Encoding them is the caller's business.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "pipelines/speech.h"
#include "text/incoming.h"

namespace kinevox {

struct SpeechOutcome {
  Quantization quantize = Quantization::none;
  std::optional<std::string> voice;  // These two are known from the start.
  std::optional<std::string> speaker;
  double duration = 0;     // Seconds.
  int pieces = 0;          // The parts in which the text was said.
  int retries = 0;         // Attempts at a piece that were thrown away.
  bool truncated = false;  // max_tokens ended the speech before the text did.
};

// Only take_turn() and say_piece() need the weights or the device. Narrations of one pipeline may take turns at that,
// and each makes the draws that it would alone.
class Narration {
 public:
  // Checks a validated request. With `more_text`, its text is only the start, and may be empty.
  Narration(SpeechPipeline& pipeline, const SpeechRequest& request, SpeechSink sink, bool more_text = false);

  // The text may be cut anywhere between characters.
  void add_text(std::string_view text);
  void end_text();

  bool has_piece() const { return current_ || !pieces_.empty(); }
  bool finished() const { return outcome_.truncated || (!incoming_ && !has_piece()); }

  // Works on the next piece, and tells whether that is now said. Until it is, no text may be added. It loads the
  // pipeline, if nobody has.
  bool take_turn();

  // All the turns of a piece.
  void say_piece();

  const SpeechOutcome& outcome() const { return outcome_; }

 private:
  void take_incoming();
  void enqueue(std::vector<Passage> pieces);
  void start_piece();
  void finish();

  SpeechPipeline& pipeline_;
  Reading reading_;
  std::unique_ptr<Narrator> narrator_;
  SpeechOutput output_;
  bool piecemeal_;
  std::optional<IncomingText> incoming_;  // Until the text has ended.
  std::deque<Passage> pieces_;
  std::optional<Piece> current_;
  std::size_t foreseen_ = 0;  // How many of `pieces_` the narrator has started on.
  Boundary last_end_ = Boundary::letter;
  std::size_t total_length_ = 0;
  std::size_t said_length_ = 0;
  SpeechOutcome outcome_;
};

}  // namespace kinevox
