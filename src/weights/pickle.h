// Python's pickles of protocols 2 to 5, read as data. Where Python would import a name or call it, this only notes that
// the pickle says so. Time and memory are linear in the pickle's length.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kinevox {

// Values may be shared, and may contain themselves, so whoever walks them must bound the walk.
struct PickleValue {
  enum class Kind { none, integer, other_number, text, bytes, global, tuple, list, dict, object, persistent_id };

  Kind kind = Kind::none;
  std::int64_t integer = 0;                // Of 32 bits, and a bool is 0 or 1. Other numbers are not read.
  std::string_view text;                   // Of a global, or the one that makes an object, "MODULE NAME".
  std::vector<const PickleValue*> items;   // Of a dict or an object, keys and values by turns.
  const PickleValue* arguments = nullptr;  // The tuple that makes an object, or is a persistent id.
  const PickleValue* state = nullptr;      // An object's dict of attributes, if it has one.
};

class Pickle {
 public:
  // A global that is not among `globals` is a bad_model error that calls the pickle `file`, as is any damage. The
  // values refer to `bytes` and `globals`.
  Pickle(std::string_view bytes, std::span<const std::string_view> globals, const std::string& file);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  const PickleValue& root() const { return *root_; }

  // How many of the bytes it took. Others may follow.
  std::size_t size() const { return size_; }

 private:
  std::deque<PickleValue> values_;
  const PickleValue* root_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace kinevox
