// The time of day, for logs and records that other programs read.
#pragma once

#include <string>

namespace kinevox {

// Since 1970.
double unix_seconds();

// ISO 8601, to the millisecond: "2026-03-01T09:30:00.250Z".
std::string format_utc(double seconds);

}  // namespace kinevox
