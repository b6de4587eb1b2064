#include "cli/qualify/scratch_folder.h"

#include <unistd.h>

#include <cstdlib>

#include "base/environment.h"
#include "base/error.h"

namespace kinevox {

namespace fs = std::filesystem;

ScratchFolder::ScratchFolder() {
  const fs::path parent = fs::absolute(environment_variable("TMPDIR").value_or("/tmp"));
  std::string name = parent / "kinevox-qualify-XXXXXX";
  const auto lock = defer_interrupts();
  if (::mkdtemp(name.data()) == nullptr) throw io_error("make a folder in", parent.string());
  path_ = name;
}

void ScratchFolder::discard() const {
  const auto lock = defer_interrupts();
  if (std::error_code gone; !path_.empty()) fs::remove_all(path_, gone);
}

}  // namespace kinevox
