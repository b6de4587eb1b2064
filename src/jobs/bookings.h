// Which requests have chosen which device, from before they wait for it until they are done. So those that start at
// the same moment spread out. Thread-safe.
#pragma once

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>

#include "request/placement.h"

namespace kinevox {

// It counts until it is reset or destroyed. Empty where there is no other device to choose.
using Booking = std::shared_ptr<void>;

// It must outlive its bookings.
class Bookings {
 public:
  enum class Use { speech, render };

  Booking add(Device device, Use use) {
    const std::scoped_lock lock(mutex_);
    const auto place = booked_.emplace(booked_.end(), device, use);
    return {nullptr, [this, place](void*) {
              const std::scoped_lock held(mutex_);
              booked_.erase(place);
            }};
  }

  int count(Device device, Use use) const {
    const std::scoped_lock lock(mutex_);
    return static_cast<int>(std::ranges::count(booked_, std::pair(device, use)));
  }

 private:
  mutable std::mutex mutex_;
  std::list<std::pair<Device, Use>> booked_;
};

}  // namespace kinevox
