// A job as this API shows it.
#pragma once

#include <array>
#include <nlohmann/json_fwd.hpp>
#include <string_view>

#include "jobs/queue.h"
#include "server/http/routes.h"
#include "server/submission.h"

namespace kinevox::native {

// Those that POST /v1/jobs takes. There is also `pull`.
inline constexpr std::array<std::string_view, 7> kRequestKinds = {"speech", "video", "retake", "extend",
                                                                  "bridge", "talk",  "image"};

// A request may hold a whole book, so only the job's own route shows all of it.
enum class Shown { whole, abridged, state_only };

nlohmann::ordered_json job_json(const Job& job, Shown shown = Shown::whole);

nlohmann::ordered_json dry_run_json(const PreparedJob& prepared);

// 202 for a new job, and 200 for one that an idempotency key made before.
http::Response accepted(const Submission& submission);

// Throws unless the job has succeeded in making a file.
void check_content(const Job& job);

// Its file, to be saved under `name`, or else its id, with its own extension.
http::Response content_of(const Job& job, const std::string& name = "");

// The header of a route that submits a job.
http::Parameter idempotency_parameter();

// Job, JobList, DryRun and the schemas that those refer to.
void add_job_schemas(http::Routes& routes);

// JobRequest, and one for each kind.
void add_request_schemas(http::Routes& routes);

}  // namespace kinevox::native
