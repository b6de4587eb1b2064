#include "text/utf16_guess.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "text/utf8.h"

namespace kinevox {
namespace {

constexpr std::size_t kSampleBytes = 4096;

// Each national character set of East Asia keeps its everyday characters together, which spares us a frequency table.
struct EverydayRange {
  const char* encoding;
  unsigned char first_lead;
  unsigned char last_lead;
};
constexpr std::array<EverydayRange, 4> kEverydayRanges = {
    {{"GB2312", 0xB0, 0xD7}, {"BIG5", 0xA4, 0xC6}, {"EUC-JP", 0xB0, 0xCF}, {"EUC-KR", 0xB0, 0xC8}}};

class EverydayCharacters {
 public:
  explicit EverydayCharacters(const EverydayRange& range)
      : range_(range), converter_(::iconv_open(range.encoding, "UTF-16BE")) {}
  EverydayCharacters(const EverydayCharacters&) = delete;
  EverydayCharacters& operator=(const EverydayCharacters&) = delete;
  ~EverydayCharacters() {
    if (is_open()) ::iconv_close(converter_);
  }

  bool contains(char16_t c) const {
    std::array<char, 2> in = {static_cast<char>(c >> 8), static_cast<char>(c)};
    std::array<char, 2> out{};
    char* from = in.data();
    char* to = out.data();
    std::size_t in_left = in.size();
    std::size_t out_left = out.size();
    if (!is_open() || ::iconv(converter_, &from, &in_left, &to, &out_left) != 0) return false;
    const auto lead = static_cast<unsigned char>(out[0]);
    return lead >= range_.first_lead && lead <= range_.last_lead;
  }

 private:
  bool is_open() const { return reinterpret_cast<std::intptr_t>(converter_) != -1; }

  EverydayRange range_;
  iconv_t converter_;
};

bool is_cjk_punctuation_or_kana(char16_t c) { return c >> 8 == 0x30 || (c > 0xFF00 && c < 0xFFA0); }
bool is_general_punctuation(char16_t c) { return c >= 0x2010 && c <= 0x2026; }

// Zero if `sample` is not believable in this order and with these everyday characters, and otherwise higher the more
// so.
std::size_t believability(std::string_view sample, std::endian order, const EverydayCharacters& everyday) {
  const std::size_t count = sample.size() / 2;
  std::size_t usual = 0;
  std::size_t narrow = 0;
  int alphabet = -1;  // The block of 256 that held the last letter beyond Latin-1. Text stays in one for a while.
  for (std::size_t i = 0; i < count; ++i) {
    const char16_t c = utf16_unit(sample, i, order);
    if (is_binary(c) && i + 1 < count) return 0;  // The last may be the mark that ends a DOS file.
    const bool in_alphabet = c > 0xFF && c < 0x2000;
    const bool same_alphabet = in_alphabet && (alphabet == -1 || alphabet == c >> 8);
    const bool astral = (c >= 0xD83C && c <= 0xD83E) || (c >= 0xDC00 && c <= 0xDFFF);  // Emoji.
    if (in_alphabet) alphabet = c >> 8;
    narrow += c <= 0xFF;
    usual += c <= 0xFF || same_alphabet || astral || is_general_punctuation(c) || is_cjk_punctuation_or_kana(c) ||
             everyday.contains(c);
  }
  return 5 * usual >= 4 * count ? 2 * usual + narrow : 0;
}

// Text in an 8-bit encoding has no control characters, and a little of it can pass for CJK by chance.
bool may_be_8_bit_text(std::string_view sample) {
  if (std::ranges::any_of(sample, [](unsigned char c) { return is_binary(c); })) return false;
  const std::size_t latin =
      std::ranges::count_if(sample, [](char c) { return c == ' ' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); });
  return sample.size() < 8 || 4 * latin >= 3 * sample.size();
}

}  // namespace

char16_t utf16_unit(std::string_view bytes, std::size_t index, std::endian order) {
  const auto first = static_cast<unsigned char>(bytes[2 * index]);
  const auto second = static_cast<unsigned char>(bytes[2 * index + 1]);
  return order == std::endian::little ? second << 8 | first : first << 8 | second;
}

std::optional<std::endian> guess_utf16_order(std::string_view bytes) {
  const std::string_view sample = bytes.substr(0, kSampleBytes);
  if (bytes.size() % 2 != 0 || may_be_8_bit_text(sample)) return std::nullopt;
  std::optional<std::endian> best;
  std::size_t best_score = 0;
  for (const EverydayRange& range : kEverydayRanges) {
    const EverydayCharacters everyday(range);
    for (const std::endian order : {std::endian::little, std::endian::big}) {
      if (const std::size_t score = believability(sample, order, everyday); score > best_score) {
        best = order;
        best_score = score;
      }
    }
  }
  return best;
}

}  // namespace kinevox
