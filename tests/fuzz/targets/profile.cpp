// A run's profile. Whatever is read from one can be written and read again.
#include "jobs/profile.h"
#include "fuzz/harness.h"

namespace kinevox {

void fuzz(std::string_view input) {
  const std::optional<Profile> profile = read_profile(scratch_file("run.jsonl", input));
  if (!profile) return;
  const std::optional<Profile> again = read_profile(scratch_file("run.jsonl", profile_records({}, *profile)));
  require(again && again->id == profile->id && again->identity == profile->identity && again->phase == profile->phase &&
          again->memory == profile->memory);
}

}  // namespace kinevox
