#include "jobs/change_log.h"

#include <utility>

namespace kinevox {

void ChangeLog::note(const std::string& id) {
  ids_.erase(std::exchange(last_change_[id], ++cursor_));
  ids_.emplace(cursor_, id);
  if (ids_.size() <= kRemembered) return;
  forgotten_ = ids_.begin()->first;
  last_change_.erase(ids_.begin()->second);
  ids_.erase(ids_.begin());
}

std::optional<Changes> ChangeLog::since(std::int64_t cursor) const {
  if (cursor < forgotten_) return std::nullopt;
  Changes changes{.cursor = cursor_};
  for (auto at = ids_.upper_bound(cursor); at != ids_.end(); ++at) changes.ids.push_back(at->second);
  return changes;
}

}  // namespace kinevox
