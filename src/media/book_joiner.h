// The pieces of a book, of any voices and rates, joined into one file: each without its own silence, at one loudness,
// and followed by its pause. One piece's samples are held at a time. Each is read twice, since most formats want the
// times of the chapters before any sound.
#pragma once

#include <stop_token>

#include "request/book.h"

namespace kinevox {

// `output` stays the caller's. `events` hears of every piece, and may throw. `stop` ends a wait for a slow reader.
JoinedBook join_book(const JoinBookOrder& order, int output, const SpeechEvents& events, std::stop_token stop = {});

}  // namespace kinevox
