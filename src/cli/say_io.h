// Where `say` gets its text and puts its audio.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/output_file.h"
#include "jobs/speech_service.h"
#include "request/book_request.h"

namespace kinevox {

// The command line's words on text and output. In each of the first three, "-" is a standard stream.
struct SayFiles {
  std::optional<std::string> text;
  std::optional<std::string> file;
  std::optional<std::string> output;
  std::optional<AudioFormat> format;
};

// The text from whichever source was named, or else from stdin, as clean UTF-8.
std::string read_text(const SayFiles& files);

// The same into a request, with the format that a file's name tells. An EPUB becomes its document.
void read_source(const SayFiles& files, BookRequest& request);

// The file that read_text() reads, if any.
std::filesystem::path text_file_of(const SayFiles& files);

// Whether the audio goes to stdout, by "-" or by a path such as /dev/stdout.
bool is_stdout(const std::string& output);

class SayOutput {
 public:
  // Refuses a place that cannot be written, or that holds one of the inputs.
  SayOutput(const SayFiles& files, const std::optional<std::filesystem::path>& ref_audio);

  AudioFormat format() const { return format_; }
  const SpeechOutput& destination() const { return destination_; }

  // Anything but a regular file.
  bool is_stream() const;

  // Makes the file appear, and gives its path: "-" for stdout.
  std::string commit() { return file_ ? file_->commit().string() : "-"; }

 private:
  AudioFormat format_;
  std::optional<OutputFile> file_;
  SpeechOutput destination_;
};

}  // namespace kinevox
