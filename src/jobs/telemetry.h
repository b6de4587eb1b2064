// What is running, what ran last, and the memory of each. It also writes every run's profile, and logs the run.
//
// A caller only changes figures in memory. A thread of its own measures and writes, and sleeps while nothing runs.
//
//   ObservedRun observed(telemetry, {.id = job.id, .kind = "video", .model = name});
//   try {
//     service.make(..., Run{.id = job.id, .stop = stop, .events = observed.events(own_events)});
//     observed.succeed();
//   } catch (const std::exception& exception) {
//     observed.fail(exception);
//     throw;
//   }
#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "jobs/run.h"

namespace kinevox {

struct WorkerStatus;
class RunRecorder;

// Thread-safe. It must outlive its ObservedRuns.
class Telemetry {
 public:
  static constexpr int kProfilesKept = 1000;  // Of each kind of run.

  // Profiles go under `folder`, which is made when first needed. It never throws for a folder that cannot be used.
  explicit Telemetry(std::filesystem::path folder, int profiles_kept = kProfilesKept);
  ~Telemetry();

  // The answer to GET /v1/telemetry, as JSON: document(runtime.workers().status(), runtime.leases().status()).
  std::string document(std::span<const WorkerStatus> workers, std::span<const LeaseStatus> leases) const;

  // Of document(): a JSON Schema (2020-12, as in OpenAPI 3.1) with no references.
  static std::string schema();

 private:
  friend class ObservedRun;
  std::unique_ptr<RunRecorder> recorder_;
};

// None of this may quote a prompt.
struct RunLabel {
  std::string id;
  std::string kind;   // A job's, or "stream" for speech that is not one.
  std::string model;  // RunEvents::loading corrects it.
  std::optional<Quantization> quantize;
};

// A run is live for as long as this is. Thread-safe, and nothing here fails for want of a disk.
class ObservedRun {
 public:
  ObservedRun(Telemetry& telemetry, const RunLabel& label);
  ObservedRun(const ObservedRun&) = delete;
  ObservedRun& operator=(const ObservedRun&) = delete;

  // With no outcome, the run counts as failed. Waits until its profile is whole, but for a second at most.
  ~ObservedRun();

  // Events that tell this object, and then `next`.
  RunEvents events(const RunEvents& next = {});

  // A fixed name, such as "denoising". A repeat is free. Waiting for the lease and loading are known from events().
  void phase(std::string_view name);

  // With the quantisation that was really used, if the result says.
  void succeed(const std::optional<std::string>& quantization = std::nullopt);

  // Keeps only the code. An Error of `cancelled` makes the run cancelled.
  void fail(const std::exception& exception);

 private:
  RunRecorder& recorder_;
  std::uint64_t key_;
};

}  // namespace kinevox
