// A server's log: one JSON object a line, with `time`, `event` and plain fields. This is the target kinevox_log.
//
// A thread of its own does the writing, so a reader that stops or leaves costs lines and never holds up a caller.
// Never log a prompt or a key, nor an error's message, which may quote one.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <variant>

namespace kinevox {

struct LogField {
  std::string_view name;
  std::variant<std::string_view, std::int64_t, double, bool> value;
};

// Turns the log on, to stderr. Call it before any file is opened, which would take the number of a closed stderr.
void start_log();

// Does nothing until start_log(). Text may hold any bytes, and is cut after the first 1,024.
void log_event(std::string_view event, std::initializer_list<LogField> fields = {});

// Waits until what was logged is written, but for a second at most. exit() does this too; _exit() does not.
void flush_log();

}  // namespace kinevox
