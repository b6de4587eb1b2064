#include "jobs/book/state.h"

#include <sys/stat.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/output_file.h"
#include "jobs/book/piece.h"

namespace kinevox {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BookChapter, title, first_line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BookLine, text, spoken, speaker, pause)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimedLine, start, end, words)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LineState, status, edited, piece, voice, duration, takes, reused, heard, problem)

// One JSON value for the book and one for each line, so that neither side holds all of it twice.
void save_state(const BookState& state, const std::filesystem::path& file) {
  OutputFile output(file);
  ::fchmod(output.descriptor(), 0600);
  const auto write = [&](const Json& value) {
    write_all(output.descriptor(), value.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n", "a job's lines");
  };
  const Book& book = state.book;
  write({{"title", book.title},
         {"author", book.author},
         {"chapters", book.chapters},
         {"lines", book.lines.size()},
         {"joined", !state.times.empty()}});
  for (std::size_t i = 0; i < book.lines.size(); ++i) {
    Json line = {{"line", book.lines[i]}, {"state", state.lines[i]}};
    if (!state.times.empty()) line["time"] = state.times[i];
    write(line);
  }
  output.commit();
}

std::optional<BookState> load_state(const std::filesystem::path& file) {
  std::ifstream input(file);
  if (!input) return std::nullopt;
  try {
    Json head;
    input >> head;
    BookState state;
    head.at("title").get_to(state.book.title);
    head.at("author").get_to(state.book.author);
    head.at("chapters").get_to(state.book.chapters);
    for (auto left = head.at("lines").get<std::size_t>(); left > 0; --left) {
      Json line;
      input >> line;
      state.book.lines.push_back(line.at("line").get<BookLine>());
      state.lines.push_back(line.at("state").get<LineState>());
      if (head.at("joined") == true) state.times.push_back(line.at("time").get<TimedLine>());
    }
    return state;
  } catch (const Json::exception&) {
    throw Error({.code = ErrorCode::io,
                 .cause = "The record of the job's lines is damaged.",
                 .remedy = "Submit its request again, which reuses the pieces."});
  }
}

}  // namespace kinevox
