// What the verbs print: results to stdout, everything else to stderr.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace kinevox {

// Writes `text` and a newline to stdout. A result that cannot be written is an io Error.
void print_result(std::string_view text);

// The same for one line of JSON. Bytes that are not UTF-8, as a path may hold, become U+FFFD.
void print_json(const nlohmann::ordered_json& value);

// Whether stderr is a terminal on which a line can be drawn again.
bool can_redraw();

// Writes `text` and a newline to stderr, in place of any progress line that a terminal shows.
void print_note(std::string_view text);

// Gives stdout's descriptor away, for a stream of media. From then on results go to stderr too.
int take_stdout();

}  // namespace kinevox
