// A request for speech that may be made line by line. docs/books.md says when it is.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "request/book.h"

namespace kinevox {

// A text of this many bytes, about two minutes of speech, is made line by line unless the request says otherwise.
inline constexpr std::size_t kLongTextBytes = 2000;

inline constexpr int kUsualTakes = 3;
inline constexpr int kMaxTakes = 20;
inline constexpr std::size_t kMaxRoles = 64;
inline constexpr std::size_t kMaxEdits = 10'000;
inline constexpr std::size_t kMaxEditBytes = 1000;

struct LineEdit {
  int index = 0;
  std::optional<std::string> text;  // In the place of the line's own.
  int round = 0;                    // Each has other seeds, and so other takes of the same words.

  bool operator==(const LineEdit&) const = default;
};

struct BookRequest {
  SpeechRequest speech;  // The text, the narrator's voice and the output's format.
  bool seeded = true;    // If not, `speech.seed` was only drawn, and lines are made with 0 so that a rerun finds them.
  std::optional<bool> lines;

  std::optional<std::filesystem::path> document;  // An EPUB, in the place of the text.
  std::optional<BookFormat> text_format;
  std::vector<Role> cast;  // It wins over a script's own.
  std::optional<bool> verify;
  std::optional<std::string> verify_model;
  std::optional<int> takes;  // The most of one line.
  std::vector<LineEdit> edits;

  bool operator==(const BookRequest&) const = default;
};

// The first field that only speech made line by line can honour, or null.
const char* field_needing_lines(const BookRequest& request);

// Whether it has such a field, or is a script by its marks.
bool needs_lines(const BookRequest& request);

inline bool is_long(const BookRequest& request) {
  return request.document || request.speech.text.size() >= kLongTextBytes;
}

// Checks all that depends on neither the model nor the lines, and throws an invalid_request that names the field.
void validate(const BookRequest& request);

// "text", "markdown", "epub" or "script". Anything else is an invalid_request.
BookFormat parse_book_format(std::string_view name);
std::string_view to_string(BookFormat format);

// What a file's extension tells, in any case: Markdown, EPUB or nothing.
std::optional<BookFormat> book_format_of(const std::filesystem::path& name);

}  // namespace kinevox
