#include "text/documents/manuscript.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "base/strings.h"
#include "request/checks.h"
#include "request/script_marks.h"
#include "text/blocks.h"
#include "text/documents/headings.h"
#include "text/fragments.h"
#include "text/inline_markup.h"
#include "text/regex.h"
#include "text/unicode.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

constexpr double kLongestPause = 600;  // Seconds.

bool starts_in_lower_case(std::string_view text) { return !text.empty() && text.front() >= 'a' && text.front() <= 'z'; }

// The steps of TextCleaner that change no word.
std::string without_markup(std::string_view text) {
  BlockReader blocks;
  FragmentCutter cutter;
  std::string plain;
  const auto write = [&](const Fragment& fragment) {
    const bool ends_block = fragment.text.ends_with(kBlockEnd);
    plain += strip_inline_markup(fragment.text.substr(0, fragment.text.size() - (ends_block ? kBlockEnd.size() : 0)));
    if (ends_block) plain += "\n\n";
  };
  const auto cut = [&](std::string_view more) {
    while (!more.empty()) {
      if (const std::optional<Fragment> fragment = cutter.add(take_character(more))) write(*fragment);
    }
  };
  while (!text.empty()) cut(blocks.add(take_character(text)));
  cut(blocks.end());
  write(cutter.end());
  return plain;
}

// YAML's, with which site generators and Pandoc begin a file.
void take_front_matter(std::string_view& text, Document& document) {
  static const Regex key(R"(^([\w-]+):(?:\s+["']?(.*?)["']?)?$)");
  std::string_view rest = text;
  if (trim(take_line(rest)) != "---") return;
  std::map<std::string, std::string> values;
  while (!rest.empty()) {
    const std::string_view line = trim(take_line(rest));
    if (line == "---" || line == "...") {
      document.title = values["title"];
      document.author = values["author"];
      text = rest;
      return;
    }
    key.for_each(line, [&](const Regex::Match& match) { values.emplace(to_lower(match[1]), match[2]); });
    if (values.empty()) return;  // It was a rule.
  }
}

class ManuscriptReader {
 public:
  ManuscriptReader(std::string_view text, BookFormat format, bool as_written)
      : rest_(text), format_(names_voices(text) ? BookFormat::script : format), as_written_(as_written) {
    if (format_ != BookFormat::text) take_front_matter(rest_, document_);
    number_ = std::ranges::count(text.substr(0, text.size() - rest_.size()), '\n');
  }

  Document read() && {
    for (std::string_view line; !rest_.empty(); previous_ = trim(line)) {
      line = take_line(rest_);
      ++number_;
      if (follow_code(trim(line))) {
        body_.append(line).append("\n");
      } else if (!read_voice(line) && !read_heading(trim(line)) && !read_rule(trim(line))) {
        read_prose(format_ == BookFormat::script ? take_speaker(line) : line);
      }
    }
    end_body();
    find_chapters(document_);
    return std::move(document_);
  }

 private:
  // Whether the line belongs to a fenced block, in which nothing is a mark.
  bool follow_code(std::string_view line) {
    if (!fence_.empty()) {
      if (line.starts_with(fence_) && consists_of(line, fence_)) fence_ = {};
      return true;
    }
    if (!line.starts_with("```") && !line.starts_with("~~~")) return false;
    const std::string_view fence = line.substr(0, line.find_first_not_of(line.front()));
    if (line.find(line.front(), fence.size()) == std::string_view::npos) fence_ = fence;
    return !fence_.empty();
  }

  bool read_voice(std::string_view line) {
    const std::optional<VoiceMark> mark = read_voice_mark(line);
    if (!mark) return false;
    Speaker& speaker = speaker_called(mark->speaker);
    if (speaker.voice.empty()) document_.cast.push_back({speaker.name, std::string(mark->voice)});
    if (!speaker.voice.empty() && speaker.voice != mark->voice) {
      throw refusal("text", fmt::format("Line {} gives {} a second voice.", number_, speaker.name),
                    "Give each speaker one.");
    }
    speaker.voice = mark->voice;
    return true;
  }

  bool read_heading(std::string_view line) {
    std::string_view after = rest_;
    const std::string_view next = trim(take_line(after));
    if (const std::size_t marks = line.find_first_not_of('#'); marks >= 1 && marks <= 6 && line[marks] == ' ') {
      add_heading(line, static_cast<int>(marks));
    } else if (previous_.empty() && next.size() >= 3 && (consists_of(next, "=") || consists_of(next, "-")) &&
               has_words(line) && !line.ends_with('.')) {
      add_heading(line, next.front() == '=' ? 1 : 2);
      rest_ = after;
      ++number_;
    } else if (format_ != BookFormat::markdown && names_chapter(line) && stands_apart(line, next)) {
      add_heading(line, 1);
    } else {
      return false;
    }
    return true;
  }

  // Not a wrapped line of prose, nor one of a table of contents.
  bool stands_apart(std::string_view line, std::string_view next) const {
    std::string_view before = previous_;
    const bool after_end = before.empty() || std::u32string_view(U".!?\"”。").find(take_last_utf8(before)) != line.npos;
    return after_end && !names_chapter(previous_) && !names_chapter(next) &&
           (next.empty() || (line.size() <= 50 && !starts_in_lower_case(next)));
  }

  void add_heading(std::string_view line, int level) {
    end_body();
    speaker_.clear();
    std::string words(trim(without_markup(line)));
    if (has_words(words)) document_.blocks.push_back({Block::Kind::heading, std::move(words), "", level});
  }

  bool read_rule(std::string_view line) {
    if (!consists_of(line, "-*_=~# \t") || line.size() < 3) return false;
    end_body();
    document_.blocks.push_back({.kind = Block::Kind::scene});
    return true;
  }

  // "Anna: ..." or "**Anna:** ...". A name that has no voice is of three words at most, and is no wrapped clause.
  std::string_view take_speaker(std::string_view line) {
    static const Regex label(R"(^\s*+[*_]{0,2}([^:：*_\[\]][^:：*\[\]]{0,60}?)[*_]{0,2}\s*(?::[*_]{0,2}(?:\s+|$)|：))");
    static const Regex name(R"(^(?:\p{L}[\w.'’-]*|[\p{Lu}\p{Lo}][\w.'’-]*(?: [\p{Lu}\p{Lo}\d][\w.'’-]*){1,2})$)");
    label.for_each(line, [&](const Regex::Match& match) {
      bool is_name = speakers_.contains(to_lower(match[1]));
      name.for_each(match[1], [&](const Regex::Match&) { is_name = true; });
      if (!is_name) return;
      end_body();
      speaker_ = speaker_called(match[1]).name;
      line.remove_prefix(match[0].size());
    });
    return line;
  }

  void read_prose(std::string_view line) {
    while (const std::optional<PauseMark> mark = find_pause_mark(line)) {
      const bool is_mark = mark->seconds || format_ == BookFormat::script;
      const bool is_pause = mark->seconds && *mark->seconds <= kLongestPause;
      if (is_mark && !is_pause) {
        throw refusal(
            "text", fmt::format("Line {} has {}, which is no pause.", number_, line.substr(mark->at, mark->size)),
            fmt::format("Write [pause], [pause 1.5s] or [pause 300ms], of {} seconds at most.", kLongestPause));
      }
      body_ += line.substr(0, mark->at + (is_mark ? 0 : mark->size));
      line.remove_prefix(mark->at + mark->size);
      if (!is_mark) continue;
      end_body();
      document_.blocks.push_back({.kind = Block::Kind::pause, .seconds = *mark->seconds});
    }
    body_.append(line).append("\n");
  }

  void end_body() {
    if (!trim(body_).empty()) {
      document_.blocks.push_back({.text = as_written_ ? body_ : without_markup(body_), .speaker = speaker_});
    }
    body_.clear();
  }

  struct Speaker {
    std::string name;  // As it was first written.
    std::string_view voice;
  };

  Speaker& speaker_called(std::string_view name) {
    return speakers_.try_emplace(to_lower(name), Speaker{std::string(name)}).first->second;
  }

  std::string_view rest_;
  BookFormat format_;
  bool as_written_;
  Document document_;
  std::ptrdiff_t number_ = 0;  // Of the line.
  std::string_view previous_;
  std::string_view fence_;
  std::string body_;  // The lines since the last block.
  std::string speaker_;
  std::map<std::string, Speaker> speakers_;
};

}  // namespace

Document read_manuscript(std::string_view text, BookFormat format, bool as_written) {
  return ManuscriptReader(text, format, as_written).read();
}

}  // namespace kinevox
