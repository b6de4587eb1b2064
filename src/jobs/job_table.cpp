#include "jobs/job_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "jobs/database.h"
#include "jobs/ids.h"
#include "jobs/job_record.h"

namespace kinevox {
namespace {

using Value = Database::Value;

std::vector<std::string> select(const Store& store, std::string_view sql, const std::vector<Value>& values = {}) {
  std::vector<std::string> texts;
  store.read([&](Database& database) { texts = database.texts(sql, values); });
  return texts;
}

std::optional<std::string> select_json(const Store& store, std::string_view sql, const std::string& id) {
  try {
    std::vector<std::string> found = select(store, sql, {id});
    if (found.empty() || !is_json(found[0])) return std::nullopt;
    return std::move(found[0]);
  } catch (const DamagedDatabase&) {
    return std::nullopt;
  }
}

// An empty kind or status is any.
std::vector<std::string> page(const Store& store, const PageQuery& query, std::string_view kind,
                              std::string_view status) {
  const IdRange range = id_range(kJobPrefix, query);
  std::vector<Value> values = {range.above, range.below};
  if (!kind.empty()) values.emplace_back(kind);
  if (!status.empty()) values.emplace_back(status);
  return select(store,
                fmt::format("SELECT id FROM jobs WHERE id > ? AND id < ? AND {} {} {} ORDER BY id {} LIMIT {}",
                            sql_is_id(kJobPrefix), kind.empty() ? "" : "AND kind = ?",
                            status.empty() ? "" : "AND status = ?", query.newest_first ? "DESC" : "ASC", query.limit),
                values);
}

Job read_job(const std::string& id, const Row& row) {
  const std::optional<JobStatus> status = parse_job_status(row.text(1));
  Job job{.id = id,
          .kind = row.text(0),
          .status = status.value_or(JobStatus::failed),
          .extension = row.text(2),
          .turn = id};
  const bool named = !job.kind.empty() && is_plain_word(job.kind) && is_plain_word(job.extension);
  if (job.kind.empty() || !is_plain_word(job.kind)) job.kind = "unknown";
  if (!is_plain_word(job.extension)) job.extension.clear();
  if (!decode_record(row.text(3), job) || !status || !named) mark_unreadable(job);
  return job;
}

}  // namespace

void JobTable::insert(const Job& job, const NewJob& given) {
  const std::optional<Idempotency>& idempotency = given.idempotency;
  const std::string record = encode_record(job);
  store_.write_new([&](Database& database) {
    database.run(
        "INSERT INTO jobs (id, kind, status, extension, idempotency_key, digest, record) VALUES (?, ?, ?, ?, ?, ?, ?)",
        {job.id, job.kind, to_string(job.status), job.extension, idempotency ? Value(idempotency->key) : nullptr,
         idempotency ? Value(idempotency->digest) : nullptr, record});
    database.run("INSERT INTO requests (id, abridged, request) VALUES (?, ?, ?)",
                 {job.id, given.abridged ? Value(*given.abridged) : nullptr, given.request});
  });
}

void JobTable::save_all(const std::vector<Job>& jobs) {
  store_.write([&](Database& database) {
    for (const Job& job : jobs) {
      database.run("UPDATE jobs SET kind = ?, status = ?, extension = ?, finished_at = ?, record = ? WHERE id = ?",
                   {job.kind, to_string(job.status), job.extension, job.finished_at ? Value(*job.finished_at) : nullptr,
                    encode_record(job), job.id});
    }
  });
}

void JobTable::erase(const std::string& id) {
  store_.write([&](Database& database) { database.run("DELETE FROM jobs WHERE id = ?", {id}); });
}

std::optional<Job> JobTable::find(const std::string& id) const {
  if (!is_id(kJobPrefix, id)) return std::nullopt;
  std::optional<Job> job;
  try {
    store_.read([&](Database& database) {
      database.run("SELECT kind, status, extension, record FROM jobs WHERE id = ?", {id},
                   [&](const Row& row) { job = read_job(id, row); });
    });
  } catch (const DamagedDatabase& error) {
    job = {.id = id, .kind = "unknown", .status = JobStatus::failed, .error = error.details()};
  }
  return job;
}

std::optional<std::string> JobTable::request(const std::string& id) const {
  return select_json(store_, "SELECT request FROM requests WHERE id = ?", id);
}

std::optional<std::string> JobTable::abridged_request(const std::string& id) const {
  return select_json(store_, "SELECT coalesce(abridged, request) FROM requests WHERE id = ?", id);
}

std::string JobTable::words(const std::string& id) const {
  try {
    const std::vector<std::string> found = select(store_,
                                                  "SELECT coalesce(json_extract(request, '$.prompt'), '') || ' ' || "
                                                  "coalesce(json_extract(request, '$.text'), '') "
                                                  "FROM requests WHERE id = ? AND json_valid(request)",
                                                  {id});
    return found.empty() ? "" : found[0];
  } catch (const DamagedDatabase&) {
    return "";
  }
}

std::optional<std::string> JobTable::id_for(const Idempotency& idempotency) const {
  std::optional<std::string> id;
  store_.read([&](Database& database) {
    database.run("SELECT id, digest FROM jobs WHERE idempotency_key = ?", {idempotency.key}, [&](const Row& row) {
      id = row.text(0);
      if (row.text(1) == idempotency.digest) return;
      throw Error({.code = ErrorCode::conflict,
                   .cause = fmt::format("This idempotency key came before with another request, which made {}.", *id),
                   .remedy = "Use a new key for a new request."});
    });
  });
  return id;
}

// One query for each walks an index in order, where IN would sort all that match.
std::vector<std::string> JobTable::pages(const JobQuery& query) const {
  std::vector<std::string_view> kinds(query.kinds.begin(), query.kinds.end()), statuses;
  for (const JobStatus status : query.statuses) statuses.push_back(to_string(status));
  if (kinds.empty()) kinds.emplace_back();
  if (statuses.empty()) statuses.emplace_back();
  std::vector<std::string> ids;
  for (const std::string_view kind : kinds) {
    for (const std::string_view status : statuses) {
      std::ranges::move(page(store_, query.page, kind, status), std::back_inserter(ids));
    }
  }
  return ids;
}

std::vector<std::string> JobTable::unfinished() const {
  return select(store_,
                "SELECT id FROM jobs WHERE status IN (SELECT 'queued' UNION SELECT 'running' UNION "
                "SELECT status FROM counts WHERE status NOT IN ('succeeded', 'failed', 'cancelled'))");
}

std::vector<std::string> JobTable::ended_before(double time, int limit) const {
  return select(store_, "SELECT id FROM jobs WHERE finished_at < ? LIMIT ?", {time, std::int64_t{limit}});
}

std::string JobTable::last_id() const {
  return select(store_, "SELECT max(id) FROM jobs WHERE id < ?", {id_range(kJobPrefix, {}).below}).at(0);
}

std::map<JobStatus, std::int64_t> JobTable::ended_counts() const {
  std::map<JobStatus, std::int64_t> counts;
  store_.read([&](Database& database) {
    database.run("SELECT status, jobs FROM counts", {}, [&](const Row& row) {
      const std::optional<JobStatus> status = parse_job_status(row.text(0));
      if (status && has_ended(*status)) counts[*status] = row.integer(1);
    });
  });
  return counts;
}

}  // namespace kinevox
