#include "jobs/schema.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "base/error.h"

namespace kinevox {
namespace {

// Never edit a released step: add one, and a fixture of its format under tests/fixtures/data.
constexpr auto kSteps = std::to_array<std::string_view>({R"(
CREATE TABLE jobs (
  id TEXT PRIMARY KEY,
  kind TEXT,
  status TEXT,
  extension TEXT,
  finished_at REAL,
  idempotency_key TEXT,
  digest TEXT,
  record TEXT
);
CREATE INDEX jobs_by_status ON jobs (status, id);
CREATE INDEX jobs_by_kind ON jobs (kind, id);
CREATE INDEX jobs_by_kind_and_status ON jobs (kind, status, id);
CREATE INDEX jobs_by_end ON jobs (finished_at) WHERE finished_at IS NOT NULL;
CREATE UNIQUE INDEX jobs_by_key ON jobs (idempotency_key) WHERE idempotency_key IS NOT NULL;

-- Apart from its job, so that a change of status does not write a long text again. The short column
-- comes first, so that it is read without the long one.
CREATE TABLE requests (id TEXT PRIMARY KEY, abridged TEXT, request TEXT);

CREATE TABLE counts (status TEXT PRIMARY KEY, jobs INTEGER) WITHOUT ROWID;
CREATE TRIGGER job_added AFTER INSERT ON jobs BEGIN
  INSERT INTO counts VALUES (new.status, 1) ON CONFLICT (status) DO UPDATE SET jobs = jobs + 1;
END;
CREATE TRIGGER job_changed AFTER UPDATE OF status ON jobs BEGIN
  UPDATE counts SET jobs = jobs - 1 WHERE status = old.status;
  INSERT INTO counts VALUES (new.status, 1) ON CONFLICT (status) DO UPDATE SET jobs = jobs + 1;
END;
CREATE TRIGGER job_deleted AFTER DELETE ON jobs BEGIN
  UPDATE counts SET jobs = jobs - 1 WHERE status = old.status;
  DELETE FROM requests WHERE id = old.id;
END;

CREATE TABLE uploads (id TEXT PRIMARY KEY, name TEXT, purpose TEXT, temporary INTEGER, bytes INTEGER, created_at REAL);
CREATE INDEX uploads_in_order ON uploads (temporary, id);
CREATE INDEX uploads_by_age ON uploads (temporary, created_at);
)"});

}  // namespace

std::span<const std::string_view> queue_schema() { return kSteps; }

std::size_t known_format(Database& database, std::span<const std::string_view> steps) {
  std::int64_t format = 0;
  database.run("PRAGMA user_version", {}, [&](const Row& row) { format = row.integer(0); });
  if (format >= 0 && std::cmp_less_equal(format, steps.size())) return format;
  throw Error({.code = ErrorCode::io,
               .cause = fmt::format("{} is from a newer Kinevox: its format is {}, and this version reads up to {}.",
                                    database.path().string(), format, steps.size()),
               .remedy = "Upgrade Kinevox, or set KINEVOX_HOME to another folder."});
}

void migrate(Database& database, std::span<const std::string_view> steps) {
  const std::size_t format = known_format(database, steps);
  if (format == steps.size()) return;
  database.transaction([&](Database&) {
    for (const std::string_view step : steps.subspan(format)) database.script(std::string(step));
    database.script(fmt::format("PRAGMA user_version = {}", steps.size()));
  });
}

}  // namespace kinevox
