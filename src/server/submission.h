// From a typed request to a job, for every dialect:
//
//   Inputs inputs(services);
//   VideoRequest video = ...;  // With its files from inputs.add().
//   const Job job = services.queue.submit(prepare_job(services, video, inputs, request.stop()).job).job;
//
// A job's `request` is to_fields() of the resolved request, so it has `model` and `seed`, and `size` and `frames`
// wherever those would be taken back. Beside them is the member kKept. Its `result` is report_of().
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <stop_token>
#include <string>

#include "request/book_request.h"
#include "server/http/request.h"
#include "server/inputs.h"
#include "server/services.h"

namespace kinevox {

inline constexpr std::size_t kMaxIdempotencyKeyBytes = 255;
inline constexpr std::size_t kListedTextBytes = 256;

// The member of a stored request that no client sees. It may have `links`, as Inputs has them; a clip's planned
// `format`: its width, height, frames and fps; and on a node `order`, the id that the job has on its server.
inline constexpr const char* kKept = "kept";

struct PreparedJob {
  NewJob job;
  std::string plan = "null";  // JSON. But for speech, what the verb prints with --dry-run --json.
};

// These check all that can be checked before the job runs, memory fit included, and download no weights but a Piper
// voice's. What this machine cannot do is a 422, since the fault is not a failure of the server.
PreparedJob prepare_job(const Services& services, const BookRequest& request, const Inputs& inputs,
                        const std::stop_token& stop);
PreparedJob prepare_job(const Services& services, const VideoRequest& request, const Inputs& inputs,
                        const std::stop_token& stop);
PreparedJob prepare_job(const Services& services, const TalkRequest& request, const Inputs& inputs,
                        const std::stop_token& stop);
PreparedJob prepare_job(const Services& services, const ImageRequest& request, const Inputs& inputs,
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
