// A job as this API shows it.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "jobs/queue.h"
#include "server/http/routes.h"

namespace kinevox::native {

// A request may hold a whole book, so only the job's own route shows all of it.
enum class Shown { whole, abridged, state_only };

nlohmann::ordered_json job_json(const Job& job, Shown shown = Shown::whole);

// 202 for a new job, and 200 for one that an idempotency key made before.
http::Response accepted(const Submission& submission);

// Its file. Throws unless it has succeeded in making one.
http::Response content_of(const Job& job);

// The header of a route that submits a job.
http::Parameter idempotency_parameter();

// Job, JobList, JobRequest, DryRun and the schemas that those refer to.
void add_job_schemas(http::Routes& routes);

}  // namespace kinevox::native
