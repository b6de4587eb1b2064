#include "cli/say_io.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

#include "base/files.h"
#include "cli/console.h"
#include "request/checks.h"
#include "text/encoding.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  return fs::is_regular_file(a, absent) && fs::equivalent(a, b, absent);
}

std::string read_text_from(int fd, const std::string& name, const char* field) {
  constexpr std::size_t kMostBytes = 2 * kMaxTextBytes + 2;  // UTF-16 takes up to twice the room.
  constexpr int kPatienceMs = 3000;
  pollfd input{.fd = fd, .events = POLLIN};
  if (::isatty(fd) != 0) {
    print_note("Type the text, then press Ctrl-D on a line of its own.");
  } else if (::poll(&input, 1, kPatienceMs) == 0) {
    print_note(fmt::format("{} has given no text yet. Waiting for it.", name));
  }

  std::string bytes;
  std::array<char, 65536> buffer;
  while (const ssize_t count = ::read(fd, buffer.data(), buffer.size())) {
    if (count > 0) {
      bytes.append(buffer.data(), count);
    } else if (errno == EAGAIN) {  // Some programs hand on a pipe that does not block.
      ::poll(&input, 1, /*timeout=*/-1);
    } else if (errno != EINTR) {
      throw io_error("read", name);
    }
    if (bytes.size() > kMostBytes) {
      throw refusal(field, fmt::format("{} holds more than {} MiB of text.", name, kMaxTextBytes >> 20),
                    "Split it into parts.");
    }
  }
  return decode_text(bytes, name, field);
}

// The text file's name with the format's extension, in the current folder.
fs::path default_name(const SayFiles& files, AudioFormat format) {
  std::error_code absent;
  const bool named = files.file && !files.file->starts_with("/dev/") && fs::is_regular_file(*files.file, absent);
  return fmt::format("{}.{}", named ? fs::path(*files.file).stem().string() : "speech", to_string(format));
}

void check_not_an_input(const fs::path& output, const SayFiles& files, const std::optional<fs::path>& ref_audio) {
  if (same_file(output, text_file_of(files)) || same_file(output, ref_audio.value_or(""))) {
    throw refusal("output", fmt::format("{} is also an input, and would be lost.", output.string()),
                  "Choose another name.");
  }
}

}  // namespace

std::string read_text(const SayFiles& files) {
  if (files.text && files.file) throw refusal("file", "There is text both as an argument and in a file.", "Give one.");
  if (files.text && files.text != "-") {
    if (std::error_code absent; files.text->ends_with(".txt") && fs::is_regular_file(*files.text, absent)) {
      print_note(fmt::format("Saying the name '{0}' itself. To say what is in the file, use --file {0}.", *files.text));
    }
    return decode_text(*files.text, "The text", "text");
  }
  if (files.file && files.file != "-") {
    try {
      return read_text_from(open_file(*files.file, O_RDONLY).get(), *files.file, "file");
    } catch (const Error& error) {
      throw blame("file", error);
    }
  }
  if (!files.text && !files.file && ::isatty(STDIN_FILENO) != 0) {
    throw refusal("text", "There is no text to say.",
                  "Give it in quotes (kinevox say \"Hello.\"), with --file, or through a pipe.");
  }
  return read_text_from(STDIN_FILENO, "Standard input", "text");
}

void read_source(const SayFiles& files, BookRequest& request) {
  const bool named = files.file && !files.text && files.file != "-";
  if (named && !request.text_format) {
    request.text_format = book_format_of(*files.file);
    if (request.text_format == BookFormat::markdown && !request.cast.empty()) request.text_format.reset();
  }
  if (named && request.text_format == BookFormat::epub) {
    if (::access(files.file->c_str(), R_OK) != 0) throw blame("file", io_error("read", *files.file));
    if (!fs::is_regular_file(*files.file)) {
      throw refusal("file", fmt::format("{} is not a file, as an EPUB must be.", *files.file), "Name one.");
    }
    request.document = *files.file;
  } else {
    request.speech.text = read_text(files);
  }
}

fs::path text_file_of(const SayFiles& files) {
  if (files.text.value_or("-") != "-") return {};
  return files.file.value_or("-") == "-" ? "/dev/stdin" : *files.file;
}

bool is_stdout(const std::string& output) {
  return output == "-" || output == "/dev/stdout" || output == "/dev/fd/1" || output == "/proc/self/fd/1";
}

SayOutput::SayOutput(const SayFiles& files, const std::optional<fs::path>& ref_audio) {
  if (std::error_code absent; files.output && files.output != "-" && fs::is_directory(*files.output, absent)) {
    throw refusal("output", fmt::format("{} is a folder.", *files.output), "Name a file.");
  }
  format_ = choose_audio_format(files.output.value_or(""), files.format);
  if (files.output && is_stdout(*files.output)) {
    destination_ = {.descriptor = take_stdout(), .name = "to stdout"};
  } else {
    const fs::path path = files.output ? fs::path(*files.output) : default_name(files, format_);
    if (path.empty()) throw refusal("output", "The output's path is empty.", "Give one, or leave the option out.");
    if (files.output) check_not_an_input(path, files, ref_audio);
    if (std::error_code absent; files.output && fs::is_fifo(path, absent)) {
      print_note(fmt::format("{} is a pipe, so the work starts when something reads it.", path.string()));
    }
    try {
      file_.emplace(path, files.output ? OutputFile::IfTaken::replace : OutputFile::IfTaken::add_number);
    } catch (const Error& error) {
      throw blame("output", error);
    }
    destination_ = {.descriptor = file_->descriptor(), .name = path.string()};
  }
  if (::isatty(destination_.descriptor) != 0) {
    throw refusal("output", "Audio cannot be written to a terminal.", "Pipe it to a player, or name a file.");
  }
}

bool SayOutput::is_stream() const {
  struct stat status {};
  return ::fstat(destination_.descriptor, &status) != 0 || !S_ISREG(status.st_mode);
}

}  // namespace kinevox
