// The worker's signs of life: its memory, and whether its work advances. Thread-safe.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>

#include "base/channel.h"
#include "base/stopwatch.h"
#include "request/messages.h"

namespace kinevox {

class Vitals {
 public:
  // Work that should advance while this lives. Waiting for text, for a turn or for a reader is not that.
  class Effort {
   public:
    explicit Effort(Vitals& vitals);
    Effort(const Effort&) = delete;
    Effort& operator=(const Effort&) = delete;
    ~Effort();

    void advance() const;

   private:
    Vitals& vitals_;
    std::list<Stopwatch>::iterator since_advance_;
  };

  void order_came();
  void order_ended();

  // The device whose memory is reported from now on. It is open.
  void watch(Device device);

  WorkerMemory memory();

  // Sends pulses for ever.
  [[noreturn]] void beat(const Channel& parent);

 private:
  double stalled();

  std::mutex mutex_;
  std::condition_variable stirred_;
  bool had_orders_ = false;  // Since the last pulse.
  int orders_ = 0;
  std::list<Stopwatch> efforts_;
  Device device_;
  std::int64_t peak_bytes_ = 0;
};

}  // namespace kinevox
