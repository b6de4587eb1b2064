// The places where a download may be stopped. Each throws a `cancelled` Error once it is.
#pragma once

#include <chrono>
#include <stop_token>

namespace kinevox {

void check_stop(const std::stop_token& stop);

void sleep_unless_stopped(std::chrono::milliseconds time, const std::stop_token& stop);

}  // namespace kinevox
