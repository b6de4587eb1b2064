#include "server/http/form.h"

namespace kinevox::http {

void SpooledFile::append(std::string_view bytes) {
  write_all(file_.descriptor(), bytes, "an upload");
  size_ += std::ssize(bytes);
}

}  // namespace kinevox::http
