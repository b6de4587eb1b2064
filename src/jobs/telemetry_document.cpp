// The JSON of GET /v1/telemetry. Each part's schema follows the function that writes it.
#include <nlohmann/json.hpp>

#include "base/memory.h"
#include "base/utc.h"
#include "jobs/process_tree.h"
#include "jobs/run_recorder.h"
#include "jobs/telemetry.h"
#include "jobs/worker_status.h"

namespace kinevox {
namespace {

using Json = nlohmann::json;

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json or_null(std::int64_t bytes) { return bytes == 0 ? Json() : Json(bytes); }

Json array_of(const auto& items, const auto& to_json) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(to_json(item));
  return array;
}

// Every key of an object is always there. A property may be given as just the name of its type.
Json object_schema(const Json& properties) {
  Json schema = {{"type", "object"}};
  for (const auto& [key, value] : properties.get_ref<const Json::object_t&>()) {
    schema["properties"][key] = value.is_string() ? Json{{"type", value}} : value;
    schema["required"].push_back(key);
  }
  return schema;
}

Json nullable(Json schema) {
  if (schema.is_string()) schema = {{"type", schema}};
  schema["type"] = Json::array({schema["type"], "null"});
  return schema;
}

Json array_schema(const Json& item) { return {{"type", "array"}, {"items", item}}; }

Json enum_schema(const Json& names) { return {{"type", "string"}, {"enum", names}}; }

Json worker_json(const WorkerStatus& worker) {
  return {{"pid", worker.pid},
          {"model", or_null(worker.model)},
          {"engine", worker.engine},
          {"device", to_string(worker.device)},
          {"state", to_string(worker.state)},
          {"requests", worker.requests},
          {"resident_bytes", worker.memory.resident_bytes},
          {"engine_active_bytes", worker.memory.active_bytes},
          {"engine_cache_bytes", worker.memory.cache_bytes},
          {"engine_peak_bytes", worker.memory.peak_bytes},
          {"driver_bytes", or_null(worker.memory.driver_bytes)},
          {"recommended_bytes", or_null(worker.memory.recommended_bytes)},
          {"footprint_bytes", or_null(worker.memory.footprint_bytes)}};
}

Json worker_schema() {
  return object_schema({{"pid", "integer"},
                        {"model", nullable("string")},
                        {"engine", "string"},
                        {"device", "string"},
                        {"state", enum_schema({"cold", "warming", "warm"})},
                        {"requests", "integer"},
                        {"resident_bytes", "integer"},
                        {"engine_active_bytes", "integer"},
                        {"engine_cache_bytes", "integer"},
                        {"engine_peak_bytes", "integer"},
                        {"driver_bytes", nullable("integer")},
                        {"recommended_bytes", nullable("integer")},
                        {"footprint_bytes", nullable("integer")}});
}

Json owner_json(const LeaseOwner& owner) {
  return {{"product", or_null(owner.product)}, {"pid", owner.pid == 0 ? Json() : Json(owner.pid)},
          {"job_id", or_null(owner.job_id)},   {"workload", or_null(owner.workload)},
          {"reason", or_null(owner.reason)},   {"acquired_at_utc", or_null(owner.acquired_at_utc)},
          {"host", or_null(owner.host)}};
}

Json owner_schema() {
  Json properties = {{"pid", nullable("integer")}};
  for (const char* key : {"product", "job_id", "workload", "reason", "acquired_at_utc", "host"}) {
    properties[key] = nullable("string");
  }
  return object_schema(properties);
}

Json lease_json(const LeaseStatus& lease) {
  return {{"file", lease.file.native()},
          {"status", to_string(lease.state)},
          {"reason", or_null(lease.reason)},
          {"waited_seconds", lease.waited_seconds},
          {"holders", lease.holders},
          {"waiters", lease.waiters},
          {"owner", lease.owner ? owner_json(*lease.owner) : Json()}};
}

Json lease_schema() {
  return object_schema({{"file", "string"},
                        {"status", enum_schema({"idle", "waiting", "held"})},
                        {"reason", nullable("string")},
                        {"waited_seconds", "number"},
                        {"holders", "integer"},
                        {"waiters", "integer"},
                        {"owner", nullable(owner_schema())}});
}

Json run_json(const StoredProfile& stored) {
  const Profile& run = stored.profile;
  Json identity;
  for (const auto& [key, member] : kIdentityKeys) identity[key] = or_null(run.identity.*member);
  Json memory;
  for (const auto& [key, member] : kMemoryKeys) memory[key] = run.memory.*member ? Json(*(run.memory.*member)) : Json();
  return {{"id", run.id},
          {"kind", run.kind},
          {"status", to_string(run.status)},
          {"error", run.error ? Json(to_string(*run.error)) : Json()},
          {"phase", run.phase},
          {"started_at", run.started_at},
          {"updated_at", run.updated_at},
          {"identity", identity},
          {"memory", memory},
          {"lease_waited_seconds", run.lease_waited_seconds},
          {"lease_waited_for", or_null(run.lease_waited_for)},
          {"profile", or_null(stored.file.native())}};
}

Json run_schema() {
  Json identity;
  for (const auto& [key, member] : kIdentityKeys) identity[key] = nullable("string");
  Json memory;
  for (const auto& [key, member] : kMemoryKeys) memory[key] = nullable("integer");
  return object_schema({{"id", "string"},
                        {"kind", "string"},
                        {"status", enum_schema({"running", "succeeded", "failed", "cancelled", "interrupted"})},
                        {"error", nullable("string")},
                        {"phase", "string"},
                        {"started_at", "number"},
                        {"updated_at", "number"},
                        {"identity", object_schema(identity)},
                        {"memory", object_schema(memory)},
                        {"lease_waited_seconds", "number"},
                        {"lease_waited_for", nullable("string")},
                        {"profile", nullable("string")}});
}

Json memory_json(const ProcessTree& tree, const Memory& system) {
  return {{"processes", tree.processes},
          {"process_tree_bytes", tree.resident_bytes},
          {"system_total_bytes", system.total_bytes},
          {"system_available_bytes", system.available_bytes}};
}

Json memory_schema() {
  return object_schema({{"processes", "integer"},
                        {"process_tree_bytes", "integer"},
                        {"system_total_bytes", "integer"},
                        {"system_available_bytes", "integer"}});
}

}  // namespace

std::string Telemetry::document(std::span<const WorkerStatus> workers, std::span<const LeaseStatus> leases) const {
  const RunRecorder::Runs runs = recorder_->runs();
  const Json document = {{"sampled_at", unix_seconds()},
                         {"memory", memory_json(measure_process_tree(), measure_memory())},
                         {"workers", array_of(workers, worker_json)},
                         {"leases", array_of(leases, lease_json)},
                         {"running", array_of(runs.live, run_json)},
                         {"last", runs.last ? run_json(*runs.last) : Json()}};
  return document.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

std::string Telemetry::schema() {
  return object_schema({{"sampled_at", "number"},
                        {"memory", memory_schema()},
                        {"workers", array_schema(worker_schema())},
                        {"leases", array_schema(lease_schema())},
                        {"running", array_schema(run_schema())},
                        {"last", nullable(run_schema())}})
      .dump();
}

}  // namespace kinevox
