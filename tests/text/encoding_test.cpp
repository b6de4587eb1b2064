#include "text/encoding.h"

#include <gmock/gmock.h>
#include <iconv.h>

#include "base/random.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

std::string encoded(std::string text, const char* encoding) {
  std::string bytes(4 * text.size(), '\0');
  char* from = text.data();
  char* to = bytes.data();
  std::size_t left = text.size();
  std::size_t room = bytes.size();
  iconv_t converter = ::iconv_open(encoding, "UTF-8");
  EXPECT_EQ(::iconv(converter, &from, &left, &to, &room), 0) << encoding;
  ::iconv_close(converter);
  return bytes.substr(0, bytes.size() - room);
}

std::string decode(std::string_view bytes) { return decode_text(bytes, "notes.txt", "file"); }

std::string refusal_of(std::string_view bytes) {
  return error_from(ErrorCode::invalid_request, [&] { decode(bytes); });
}

TEST(DecodeText, ReadsEveryScriptWithAndWithoutAMark) {
  for (const std::string text :
       {"A", "Hello there.", "Grüße, naïve café", "Привет", "Γειά σου", "שלום", "สวัสดีครับ", "नमस्ते दुनिया",
        "Xin chào, tôi đến từ Hà Nội", "你好，世界。", "今天天气很好我们去公园散步", "歡迎使用這個語音合成系統",
        "こんにちは世界", "안녕하세요", "Fine 😀 “really” – €5"}) {
    for (const char* encoding : {"UTF-8", "UTF-16LE", "UTF-16BE"}) {
      EXPECT_EQ(decode(encoded(text, encoding)), text) << encoding;
      EXPECT_EQ(decode(encoded("\uFEFF" + text, encoding)), text) << encoding;
    }
  }
}

TEST(DecodeText, CleansLineEndsAndTheMarksOfJoinedFiles) {
  for (const char* encoding : {"UTF-8", "UTF-16LE", "UTF-16BE"}) {
    EXPECT_EQ(decode(encoded("one\r\ntwo\r\r\uFEFFthree\n\r\n\x1A", encoding)), "one\ntwo\n\nthree\n\n") << encoding;
  }
  EXPECT_EQ(decode(""), "");
}

TEST(DecodeText, RefusesOtherEncodings) {
  for (const auto& [text, encoding] : {std::pair{"café", "WINDOWS-1252"},
                                       {"It’s a naïve résumé.", "WINDOWS-1252"},
                                       {"Привет, мир!", "WINDOWS-1251"},
                                       {"今天天气很好我们去公园散步", "GBK"},
                                       {"歡迎使用這個語音合成系統", "BIG5"},
                                       {"こんにちは世界", "SHIFT_JIS"},
                                       {"안녕하세요반갑습니다", "EUC-KR"}}) {
    EXPECT_THAT(refusal_of(encoded(text, encoding)), HasSubstr("notes.txt is neither UTF-8 nor UTF-16")) << encoding;
  }
  EXPECT_THAT(refusal_of(encoded("\uFEFFHello", "UTF-32LE")), HasSubstr("UTF-32"));
  EXPECT_THAT(refusal_of(encoded("Hello", "UTF-32BE")), HasSubstr("not plain text"));
}

TEST(DecodeText, RefusesDamageAndSaysWhere) {
  for (const char* malformed : {"\xC0\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE4\xBD", "\x80"}) {
    EXPECT_THAT(refusal_of("The first line.\nThe second "s + malformed), HasSubstr("line 2"));
  }
  EXPECT_THAT(refusal_of("\xFF\xFEH\0i"s), HasSubstr("cut short"));
  EXPECT_THAT(refusal_of("\xFF\xFE\x3D\xD8H\0"s), HasSubstr("damaged"));
}

TEST(DecodeText, RefusesBinaryData) {
  EXPECT_THAT(refusal_of("RIFF\x24\x08\0\0WAVEfmt \x10\0\0\0"s), HasSubstr("not plain text"));
  EXPECT_THAT(refusal_of("\x89PNG\r\n\x1A\n\0\0\0\rIHDR"s), HasSubstr("binary data"));
  for (int seed = 0; seed < 50; ++seed) {
    std::string noise;
    for (const float u : Random(seed).uniform(64)) noise += static_cast<char>(static_cast<int>(256 * u));
    EXPECT_THAT(refusal_of(noise), HasSubstr("notes.txt"));
  }
}

}  // namespace
}  // namespace kinevox
