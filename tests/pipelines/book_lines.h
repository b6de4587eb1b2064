// Reading a book as the worker does, for an English Piper voice.
#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "pipelines/book.h"

namespace kinevox {

inline Book read_in_english(ReadBookOrder order) {
  if (order.readers.empty()) order.readers.emplace_back();
  return read_book(
      order, [](const Reader&) { return "en"; }, [] {});
}

template <class T>
std::vector<T> each(const Book& book, T BookLine::*member) {
  std::vector<T> values;
  values.reserve(book.lines.size());
  for (const BookLine& line : book.lines) values.push_back(line.*member);
  return values;
}

// "3 Title", for a chapter that begins at line 3.
inline std::vector<std::string> contents_of(const Book& book) {
  std::vector<std::string> contents;
  contents.reserve(book.chapters.size());
  for (const BookChapter& chapter : book.chapters) {
    contents.push_back(fmt::format("{} {}", chapter.first_line, chapter.title));
  }
  return contents;
}

}  // namespace kinevox
