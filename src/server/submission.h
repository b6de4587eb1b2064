// From a typed request to a job, for every dialect:
//
//   Inputs inputs(services.uploads);
//   VideoRequest video = ...;  // With its files from inputs.add().
//   const Job job = services.queue.submit(prepare_job(services, video, inputs, request.stop()).job).job;
//
// A job's `request` is to_fields() of the resolved request, so it has `model` and `seed`, and for video `size` and,
// unless the model chooses the length, `frames`. Its `result` is report_of(). The runner ignores fields that it does
// not know, so a dialect may add its own.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <stop_token>
#include <string>

#include "server/http/request.h"
#include "server/inputs.h"
#include "server/services.h"

namespace kinevox {

inline constexpr std::size_t kMaxIdempotencyKeyBytes = 255;
inline constexpr std::size_t kListedTextBytes = 256;

struct PreparedJob {
  NewJob job;
  std::string plan = "null";  // JSON. For video, what `video --dry-run --json` prints.
};

// These check all that can be checked before the job runs, memory fit included, and download no weights but a Piper
// voice's. What this machine cannot do is a 422, since the fault is not a failure of the server.
PreparedJob prepare_job(const Services& services, SpeechRequest request, const Inputs& inputs,
                        const std::stop_token& stop);
PreparedJob prepare_job(const Services& services, VideoRequest request, const Inputs& inputs,
                        const std::stop_token& stop);

// Of the header Idempotency-Key, if there is one. `body` is what was asked, before any seed is drawn. Ask
// Queue::replay() before prepare_job(), since a retry may come after its uploads are gone, and then
// Queue::check_room().
std::optional<Idempotency> idempotency_of(const http::Request& request, const nlohmann::json& body);

// As a list shows a text: cut at the last character that ends within kListedTextBytes.
std::string abridge(const std::string& text);

// As a job's `route` has it.
nlohmann::ordered_json to_json(const Route& route);

// For the queue to store. Bytes that are not UTF-8, as a path in a message may hold, become U+FFFD.
std::string to_text(const nlohmann::ordered_json& value);

}  // namespace kinevox
