// For the files of this folder that call ICU.
#pragma once

#include <unicode/errorcode.h>
#include <unicode/unistr.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace kinevox {

// Passes for a UErrorCode. With our fixed patterns and data, only a broken installation makes ICU fail.
class IcuStatus : public icu::ErrorCode {
 public:
  void check() const {
    if (isFailure()) throw std::runtime_error(std::string("ICU failed with ") + errorName() + ".");
  }
};

inline icu::UnicodeString to_icu(std::string_view text) {
  return icu::UnicodeString::fromUTF8({text.data(), static_cast<int>(text.size())});
}

inline std::string from_icu(const icu::UnicodeString& text) {
  std::string bytes;
  text.toUTF8String(bytes);
  return bytes;
}

}  // namespace kinevox
