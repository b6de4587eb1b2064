// What the services of one process share: its models, workers and leases, and what is known of the machine.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>

#include "base/environment.h"
#include "base/stopwatch.h"
#include "jobs/bookings.h"
#include "jobs/lease.h"
#include "jobs/machine.h"
#include "jobs/models.h"
#include "jobs/router.h"
#include "jobs/run.h"
#include "jobs/worker_pool.h"

namespace kinevox {

struct RuntimeSettings {
  std::filesystem::path worker_folder = executable_folder();
  Hardware hardware = this_hardware();
  std::optional<std::filesystem::path> lease_file;  // For every device, a CPU too.
  double idle_seconds = 300;                        // Until an unused worker is ended.
  WorkerTimeouts timeouts;
  int cpu_devices = 1;  // With more, each has its own workers and lease, and a share of the cores.

  // For a command line. Its worker ends with the request, and video is planned for the memory that is free now.
  bool single_job = false;
};

// Thread-safe. It starts no worker until one is needed, and its destructor ends them all.
class Runtime {
 public:
  Runtime(Models models, const RuntimeSettings& settings);

  const Models& models() const { return models_; }
  const Hardware& hardware() const { return hardware_; }
  WorkerPool& workers() { return workers_; }
  Leases& leases() { return leases_; }

  bool is_single_job() const { return single_job_; }

  // The first call for an engine starts a worker, and takes about a second. It throws if none starts.
  WorkerSurvey survey(const std::string& engine) { return survey(engine, /*whole=*/true); }

  // For the machine as it is now. A request that is about to run gives a `booking`, which replaces its earlier one.
  // `kept_off_gpu` and `joins` are as in Workload.
  Route route(const SpeechRequest& request, const ListedModel& model, std::string kept_off_gpu = "",
              Booking* booking = nullptr, bool joins = false);
  Route route(const VideoRequest& request, const VideoModel& model, Booking* booking = nullptr);
  Route route(const ImageRequest& request, const ImageModel& model, Booking* booking = nullptr);

  // Whether the route's device has others of its kind beside it.
  bool is_one_of_several(const Route& route);

  // The GPU with the most memory, if that is more than the route's has.
  std::optional<Device> larger_gpu(const Route& route);

  // How many requests that prefer this device can each have one to themselves. It starts no worker, so GPUs count once
  // a request has looked for them.
  int device_count(std::optional<Device> preferred);

  // For a minute, routes this model to the CPU unless a request names the GPU.
  void avoid_gpu(const std::string& model);

  // What the model will take there.
  static std::int64_t speech_bytes(const SpeechRequest& request, const ListedModel& model, Device device);

  bool is_leased(Device device) const { return device != kHost || every_device_leased_; }

  // Waits for the device's lease, if it has one.
  LeaseHold lease(const Route& route, LeaseClaim claim, const Run& run);

  // Of the route's device.
  std::int64_t total_bytes(const Route& route);

 private:
  struct Surveys {
    std::optional<WorkerSurvey> engine_only;
    std::optional<WorkerSurvey> whole;
    Stopwatch age;
  };

  Route route(const Workload& workload, Bookings::Use use, Booking* booking, std::optional<Quantization> quantize = {});
  InstalledEngine find_engine(const std::string& name, bool with_gpus, bool named);
  void note_use(GpuRoom& room, const WorkerRole& role, Bookings::Use use);
  WorkerSurvey survey(const std::string& engine, bool whole);
  WorkerSurvey::Gpu gpu(const Route& route);
  std::string uuid_of(const Route& route);

  Models models_;
  bool single_job_;
  bool every_device_leased_;
  int cpu_devices_;
  Hardware hardware_;
  Leases leases_;
  WorkerPool workers_;
  Bookings bookings_;
  std::mutex booking_;  // From a choice to its booking.
  std::mutex mutex_;    // For what follows.
  std::map<std::string, Stopwatch> failed_on_gpu_;
  std::map<std::string, Surveys> surveys_;  // By engine.
};

}  // namespace kinevox
