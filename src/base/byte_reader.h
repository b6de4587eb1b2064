#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/error.h"

namespace kinevox {

// Reads on through part of a model's file. Passing its end is a bad_model error.
class ByteReader {
 public:
  ByteReader(std::string_view bytes, const std::string& file) : rest_(bytes), file_(&file) {}

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) throw bad_model_file(*file_, "is cut short or damaged");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  // Little-endian.
  template <class Integer>
  Integer number() {
    Integer value = 0;
    const std::string_view bytes = take(sizeof(value));
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }

  std::string_view rest() const { return rest_; }

  // Without its newline.
  std::string_view line() {
    const std::string_view text = take(rest_.find('\n'));
    take(1);
    return text;
  }

  std::size_t left() const { return rest_.size(); }

 private:
  std::string_view rest_;
  const std::string* file_;
};

}  // namespace kinevox
