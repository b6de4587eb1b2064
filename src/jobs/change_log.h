// Which things have changed since a watcher last looked. Each is named once, however often it changed, and only the
// latest few thousand are remembered. Not thread-safe.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace kinevox {

struct Changes {
  std::vector<std::string> ids;
  std::int64_t cursor = 0;  // To ask with next.
};

class ChangeLog {
 public:
  static constexpr std::size_t kRemembered = 4096;

  void note(const std::string& id);

  std::int64_t cursor() const { return cursor_; }

  // In the order of their last changes. Nothing if one of them has been forgotten.
  std::optional<Changes> since(std::int64_t cursor) const;

 private:
  std::int64_t cursor_ = 0;
  std::int64_t forgotten_ = 0;
  std::map<std::int64_t, std::string> ids_;
  std::map<std::string, std::int64_t> last_change_;
};

}  // namespace kinevox
