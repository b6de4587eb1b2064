// What every kind of book is read into: the author's words without markup, in the order of reading.
#pragma once

#include <string>
#include <vector>

#include "request/book.h"

namespace kinevox {

struct Block {
  enum class Kind {
    text,     // Whole paragraphs.
    heading,  //
    chapter,  // One begins here. Its title is not said.
    scene,    // A break between two.
    pause,    //
  };

  Kind kind = Kind::text;
  std::string text;
  std::string speaker;  // Of a script's text.
  int level = 0;        // Of a heading, from 1.
  double seconds = 0;   // Of a pause.
};

struct Document {
  std::string title;
  std::string author;
  std::vector<Block> blocks;
  std::vector<Role> cast;
  std::vector<std::string> warnings;
};

}  // namespace kinevox
