#include "jobs/input_check.h"

#include <unistd.h>

#include "request/checks.h"
#include "request/speech.h"

namespace kinevox {

void check_input(const InputFile& input) {
  const std::string field(input.field), file = input.path.string();
  if (::access(file.c_str(), R_OK) != 0) {
    const Error unreadable = io_error("read", file);
    Error::Details details = blame(field, unreadable).details();
    if (field == "image" && file.find('@') != std::string::npos) {
      details.remedy += " In a clip, a frame and a strength look like photo.jpg@last:0.8.";
    } else if (field.ends_with("lora") && file.find(':') != std::string::npos) {
      details.remedy += " A strength looks like style.safetensors:0.8.";
    }
    throw Error(details);
  }
  if (!std::filesystem::is_regular_file(input.path)) {
    throw refusal(field, file + " is not a file.", "Name a file, and no folder or pipe.");
  }
}

}  // namespace kinevox
