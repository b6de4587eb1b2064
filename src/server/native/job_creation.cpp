#include "server/native/job_creation.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "jobs/book/service.h"
#include "request/book_fields.h"
#include "request/checks.h"
#include "request/image_fields.h"
#include "request/talk_fields.h"
#include "request/video_fields.h"
#include "server/native/document.h"
#include "server/native/job_json.h"

namespace kinevox::native {

http::Response create_job(const http::Request& request, const Services& services) {
  nlohmann::json body = request.json();
  const std::optional<Idempotency> idempotency = idempotency_of(request, body);
  if (auto known = idempotency ? services.queue.replay(*idempotency) : std::nullopt) {
    return accepted({.job = *std::move(known), .replayed = true});
  }

  Fields fields(std::move(body));
  const std::string kind = fields.word("kind").value_or("");
  const bool previewed = kind == "speech" && fields.get<bool>("preview").value_or(false);
  const bool dry_run = fields.get<bool>("dry_run").value_or(false) || previewed;
  Inputs inputs(services);
  const auto prepare = [&](const auto& typed) {
    fields.finish();
    if (!dry_run) services.queue.check_room();
    return prepare_job(services, typed, inputs, request.stop());
  };

  PreparedJob prepared;
  nlohmann::ordered_json preview;
  if (kind == "speech") {
    BookRequest speech = read_book_request(fields, inputs.finder());
    open_document(speech, services.uploads, inputs);
    prepared = prepare(speech);
    if (previewed) {
      const SpeechPreview shown = BookService(services.runtime).preview(speech, request.stop());
      preview = {{"text", shown.text}, {"pieces", shown.pieces}};
    }
  } else if (is_video_kind(kind)) {
    prepared = prepare(read_video_request(fields, inputs.finder(), kind));
  } else if (kind == "talk") {
    prepared = prepare(read_talk_request(fields, inputs.finder()));
  } else if (kind == "image") {
    prepared = prepare(read_image_request(fields, inputs.finder()));
  } else {
    throw refusal("kind",
                  kind.empty() ? "The job has no kind." : fmt::format("There is no kind of job called '{}'.", kind),
                  fmt::format("Use one of {}.", fmt::join(kRequestKinds, ", ")));
  }

  if (dry_run) {
    nlohmann::ordered_json answer = dry_run_json(prepared);
    answer["preview"] = std::move(preview);
    return http::Response::json(answer);
  }
  prepared.job.idempotency = idempotency;
  return accepted(services.queue.submit(prepared.job));
}

}  // namespace kinevox::native
