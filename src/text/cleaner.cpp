#include "text/cleaner.h"

#include <unicode/uchar.h>

#include "text/emoji.h"
#include "text/inline_markup.h"
#include "text/links.h"
#include "text/numbers.h"
#include "text/paragraphs.h"
#include "text/unicode.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

constexpr std::size_t kEmojiNamesLimit = 200;

// A heading or an item gets a full stop, lest it run on into the next.
std::string_view missing_stop(std::string_view text) {
  if (!has_words(text)) return "";
  char32_t last = take_last_utf8(text);
  while (is_closer(last)) last = take_last_utf8(text);
  if (u_hasBinaryProperty(last, UCHAR_TERMINAL_PUNCTUATION) != 0 || last == U'…') return "";
  return is_unspaced(last) ? "。" : ".";
}

// A sentence that began with a digit must still look like the start of one.
void capitalize(std::string& spelled, std::string_view written) {
  std::string_view rest = trim(spelled);
  if (rest.empty()) return;
  const std::size_t start = rest.data() - spelled.data();
  const char32_t first = take_utf8(rest);
  written = trim(written);
  if (first == take_utf8(written)) return;
  std::string capital;
  append_utf8(capital, u_totitle(first));
  spelled.replace(start, rest.data() - spelled.data() - start, capital);
}

}  // namespace

TextCleaner::TextCleaner(const std::optional<SpokenStyle>& style) : style_(style) {
  if (!style) return;
  const std::string name = language_name(style->language);
  language_ = find_language(name);
  guess_language_ = name.empty() || name == "auto";
}

void TextCleaner::add(std::string_view text, std::string& out) {
  if (!style_) return cut(text, out);
  while (!text.empty()) cut(blocks_.add(take_character(text)), out);
}

void TextCleaner::end(std::string& out) {
  cut(blocks_.end(), out);
  write(cutter_.end(), out);
  if (!begun_ && !emoji_.empty()) {
    out += trim(emoji_);  // Emoji are all that there is to say.
  } else if (!block_ended_) {
    out += gap_;
  }
  gap_.clear();
  emoji_.clear();
}

void TextCleaner::cut(std::string_view text, std::string& out) {
  while (!text.empty()) {
    if (const std::optional<Fragment> fragment = cutter_.add(take_character(text))) write(*fragment, out);
  }
}

void TextCleaner::write(const Fragment& fragment, std::string& out) {
  std::string_view written = fragment.text;
  if (!style_) {
    out += written;
    return;
  }
  const bool ends_block = written.ends_with(kBlockEnd);
  if (ends_block) written.remove_suffix(kBlockEnd.size());
  if (!begun_ && is_english(language_) && emoji_.size() < kEmojiNamesLimit) emoji_ += name_emoji(written);

  const std::string spoken = rewrite(written, fragment.starts_sentence);
  if (const std::string_view words = trim(spoken); words.empty()) {
    gap_ += spoken;
  } else {
    const std::size_t start = words.data() - spoken.data();
    if (!block_ended_) out.append(gap_).append(spoken, 0, start);
    if (block_ended_ && begun_) out += "\n\n";
    out.append(words).append(ends_block ? missing_stop(words) : "");
    gap_ = spoken.substr(start + words.size());
    block_ended_ = false;
    begun_ = true;
  }
  block_ended_ |= ends_block;
}

std::string TextCleaner::rewrite(std::string_view text, bool starts_sentence) const {
  const Language* language = guess_language_ ? language_of_script(text) : language_;
  std::string plain = drop_emoji(say_links(strip_inline_markup(text), language), language);
  if (!style_->spell_numbers || language == nullptr) return plain;
  std::string spelled = spell_numbers(plain, *language);
  if (starts_sentence) capitalize(spelled, plain);
  return spelled;
}

}  // namespace kinevox
