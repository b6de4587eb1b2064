#include "server/line_shelf.h"

#include "base/log.h"
#include "jobs/private_files.h"

namespace kinevox {

// The file comes first, so that a viewer always finds the one or the other.
LineShelf::Place::~Place() {
  if (shown_ == nullptr) return;
  try {
    if (!kept_) {
      std::unique_lock lock(shelf_.mutex_);
      for (LineState& line : shown_->lines) {
        if (!line.is_made()) line.status = LineStatus::waiting;
      }
      lock.unlock();
      keep(*shown_);
    }
  } catch (const std::exception& exception) {
    log_event("lines_not_recorded", {{"job", id_}, {"error", to_string(as_error(exception).code())}});
  }
  const std::scoped_lock lock(shelf_.mutex_);
  shelf_.running_.erase(id_);
}

void LineShelf::Place::show(const BookState& state) {
  const std::scoped_lock lock(shelf_.mutex_);
  shown_ = &(shelf_.running_[id_] = state);
}

void LineShelf::Place::show(int index, const LineState& line) {
  const std::scoped_lock lock(shelf_.mutex_);
  shown_->lines.at(index) = line;
}

void LineShelf::Place::keep(const BookState& state) {
  const std::filesystem::path file = shelf_.files_.lines(id_);
  private_folder(file.parent_path());  // Its owner may have deleted it.
  save_state(state, file);
  kept_ = true;
}

void LineShelf::view(const Job& job, const std::function<void(const BookState&)>& look) const {
  std::unique_lock lock(mutex_);
  if (const auto running = running_.find(job.id); running != running_.end()) return look(running->second);
  std::shared_ptr<const BookState> state = loaded_job_ == std::pair(job.id, job.version) ? loaded_ : nullptr;
  lock.unlock();
  if (!state) {
    state = std::make_shared<const BookState>(load_state(files_.lines(job.id)).value_or(BookState()));
    const std::scoped_lock again(mutex_);
    loaded_job_ = {job.id, job.version};
    loaded_ = state;
  }
  look(*state);
}

}  // namespace kinevox
