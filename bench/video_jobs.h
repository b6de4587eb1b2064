// A job for each of LTX's pipelines, on random inputs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "models/ltx/clip.h"
#include "request/video_plan.h"

namespace kinevox::ltx {

struct BenchJob {
  std::string name;
  ClipJob job;
  VideoCosts costs;  // For its plan.
};

ClipJob plain_job(const Weights& checkpoint, const ClipShape& shape);

// The plain clip comes first. `folder` has LTX-2.3's control IC-LoRA, which also stands for a user's LoRA, and its
// distilled LoRA.
std::vector<BenchJob> pipeline_jobs(const Weights& checkpoint, const std::filesystem::path& folder,
                                    const ClipShape& shape);

}  // namespace kinevox::ltx
