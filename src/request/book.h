// Speech that is made line by line: a long text, a book or a script. One worker order reads it into lines, each line is
// said by itself, and another order joins their pieces.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "request/model.h"
#include "request/speech.h"
#include "request/transcription.h"

namespace kinevox {

enum class BookFormat { text, markdown, epub, script };

// About a sentence: what is said, checked, stored and remade as one.
struct BookLine {
  std::string text;     // The author's words, without markup.
  std::string spoken;   // What the model is given. It has words, and depends on no other line.
  std::string speaker;  // Of a script's line. Empty is the narrator.
  double pause = 0;     // Seconds of silence after it.

  bool operator==(const BookLine&) const = default;
};

struct BookChapter {
  std::string title;
  int first_line = 0;

  bool operator==(const BookChapter&) const = default;
};

// Who reads a speaker's lines.
struct Role {
  std::string speaker;
  std::string voice;  // As SpeechRequest has it.

  bool operator==(const Role&) const = default;
};

struct Book {
  std::string title;  // These two may be empty.
  std::string author;
  std::vector<BookChapter> chapters;  // In order, and each has a line. A text without headings has none.
  std::vector<BookLine> lines;        // At least one.
  std::vector<Role> cast;             // The voices that a script itself names.
  std::vector<std::string> warnings;  // Whole sentences, on what was left out.

  bool operator==(const Book&) const = default;
};

// What decides how a speaker's words are spelled out and cut.
struct Reader {
  std::string speaker;    // Empty is the narrator, who also stands for any speaker that has no Reader.
  SpeechRequest request;  // With no text.
  SpeechModel model;      // With no path if it is not on disk. Then the language is only the request's.
};

// The answer is a Book.
struct ReadBookOrder {
  std::string text;                           // Clean UTF-8,
  std::optional<std::filesystem::path> file;  // or else an EPUB.
  BookFormat format = BookFormat::text;
  std::vector<Reader> readers;  // The narrator's is first.
};

// Where a line is in the joined speech, in seconds.
struct TimedLine {
  double start = 0;
  double end = 0;
  std::vector<TimedWord> words;  // The author's.

  bool operator==(const TimedLine&) const = default;
};

struct BookPiece {
  BookLine line;
  std::filesystem::path file;    // Mono FLAC at its model's rate and speed. Voices may differ in rate.
  std::vector<TimedWord> heard;  // The line's words as the check timed them within the file. May be empty.
};

// Join the pieces into the file that comes with this message, with SpeechProgress. The answer is a JoinedBook.
struct JoinBookOrder {
  std::string title;
  std::string author;
  std::vector<BookChapter> chapters;
  std::vector<BookPiece> pieces;  // One for each line.
  AudioFormat format = AudioFormat::wav;
  std::optional<int> sample_rate;
  double speed = 1;
  std::string output_name;  // For errors.
};

struct JoinedBook {
  int sample_rate = 0;
  double duration = 0;
  std::vector<TimedLine> lines;  // One for each piece, at the order's speed.
};

}  // namespace kinevox
