#include "pipelines/book.h"

#include <algorithm>
#include <map>
#include <utility>

#include "pipelines/reading.h"
#include "pipelines/refusals.h"
#include "text/documents/epub.h"
#include "text/documents/headings.h"
#include "text/documents/manuscript.h"
#include "text/unicode.h"

namespace kinevox {
namespace {

// A sentence to a line, of a length that every family says in one pass.
constexpr Reading kLineByLine = {.reads_phonemes = true, .longest_sentence = 300};

// In seconds, at a speed of 1.
constexpr double kWordPause = 0.05, kClausePause = 0.2, kSentencePause = 0.4, kTurnPause = 0.5, kParagraphPause = 0.8,
                 kHeadingPause = 1.1, kScenePause = 1.6, kChapterPause = 2.2;

double pause_after(Boundary end) {
  if (end < Boundary::clause) return kWordPause;
  return end == Boundary::clause ? kClausePause : end == Boundary::sentence ? kSentencePause : kParagraphPause;
}

class Typesetter {
 public:
  Typesetter(const ReadBookOrder& order, const LanguageOfReader& language_of)
      : speed_(order.readers.at(0).request.speed) {
    for (const Reader& reader : order.readers) {
      styles_[to_lower(reader.speaker)] =
          style_of(reader.request, reading_of(reader.model.family), language_of(reader));
    }
  }

  Book set(Document document, const std::function<void()>& advanced) && {
    book_ = {.title = std::move(document.title),
             .author = std::move(document.author),
             .cast = std::move(document.cast),
             .warnings = std::move(document.warnings)};
    for (const Block& block : document.blocks) {
      advanced();
      if (block.kind == Block::Kind::text || block.kind == Block::Kind::heading) add_lines(block, advanced);
      if (block.kind == Block::Kind::chapter) begin_chapter(block.text);
      if (block.kind == Block::Kind::scene) pause_at_least(kScenePause);
      if (block.kind == Block::Kind::pause) mark_pause(block.seconds);
    }
    if (book_.lines.empty()) throw nothing_to_say();
    if (!marked_) book_.lines.back().pause = kSentencePause / speed_;
    close_chapters();
    return std::move(book_);
  }

 private:
  void add_lines(const Block& block, const std::function<void()>& advanced) {
    const bool heading = block.kind == Block::Kind::heading;
    const auto own = styles_.find(to_lower(block.speaker));
    const std::optional<SpokenStyle>& style = own != styles_.end() ? own->second : styles_.at("");
    std::vector<Passage> passages =
        cut_into_pieces(block.text, kLineByLine, {.warning = [&](const std::string& text) { warn(text); }});
    if (heading && !passages.empty()) pause_at_least(after_heading_ ? kHeadingPause : kScenePause);
    for (Passage& passage : passages) {
      advanced();
      std::string spoken = style ? spell(passage, heading, *style) : passage.text;
      const bool last = &passage == &passages.back();
      const double pause = last && heading                  ? kHeadingPause
                           : last && !block.speaker.empty() ? kTurnPause
                                                            : pause_after(passage.end);
      book_.lines.push_back({std::move(passage.text), std::move(spoken), block.speaker, pause / speed_});
      marked_ = false;
      after_heading_ = heading;
    }
  }

  // As a heading, a line is not taken for an item or a quotation again, and gets the full stop that it lacks.
  static std::string spell(const Passage& line, bool heading, const SpokenStyle& style) {
    const std::string text = heading ? with_arabic_number(line.text) : line.text;
    const std::string spoken(trim(to_spoken(line.end >= Boundary::sentence ? "# " + text : text, style)));
    return has_words(spoken) ? spoken : line.text;
  }

  // Of two that begin at one line, as a part and its first chapter may, the second stays.
  void begin_chapter(const std::string& title) {
    const int line = static_cast<int>(book_.lines.size());
    if (!book_.chapters.empty() && book_.chapters.back().first_line == line) book_.chapters.pop_back();
    book_.chapters.push_back({title, line});
    pause_at_least(kChapterPause);
  }

  void close_chapters() {
    std::vector<BookChapter>& chapters = book_.chapters;
    if (!chapters.empty() && chapters.back().first_line == std::ssize(book_.lines)) chapters.pop_back();
    if (!chapters.empty() && chapters.front().first_line > 0) chapters.insert(chapters.begin(), {book_.title, 0});
    for (BookChapter& chapter : chapters) {
      if (chapter.title.empty()) chapter.title = book_.lines[chapter.first_line].text;
    }
  }

  void pause_at_least(double seconds) {
    if (book_.lines.empty() || marked_) return;
    book_.lines.back().pause = std::max(book_.lines.back().pause, seconds / speed_);
  }

  // It takes the place of the natural one.
  void mark_pause(double seconds) {
    if (book_.lines.empty()) return warn("A pause before the first words is left out.");
    double& pause = book_.lines.back().pause;
    pause = seconds + (std::exchange(marked_, true) ? pause : 0);
  }

  void warn(const std::string& text) {
    if (std::ranges::find(book_.warnings, text) == book_.warnings.end()) book_.warnings.push_back(text);
  }

  double speed_;
  std::map<std::string, std::optional<SpokenStyle>> styles_;  // By speaker, in lower case.
  Book book_;
  bool marked_ = false;         // The last line's pause is the author's.
  bool after_heading_ = false;  // The last line is a heading.
};

}  // namespace

Book read_book(const ReadBookOrder& order, const LanguageOfReader& language_of, const std::function<void()>& advanced) {
  Typesetter typesetter(order, language_of);
  const bool as_written = !order.readers.at(0).request.normalize;
  return std::move(typesetter)
      .set(order.file ? read_epub(*order.file, advanced) : read_manuscript(order.text, order.format, as_written),
           advanced);
}

}  // namespace kinevox
