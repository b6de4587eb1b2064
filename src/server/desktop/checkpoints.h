// The application's names for the parts of its models.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hub/video_files.h"
#include "server/desktop/backend.h"

namespace kinevox::desktop {

struct Checkpoint {
  std::string_view id;
  std::string_view title;
  std::string_view role;
  std::string_view model;         // Ours, to which it belongs. Empty if Kinevox has no use for it,
  std::string_view file;          // (its file or folder)
  std::int64_t unused_bytes = 0;  // and then its size is here.

  bool is_used() const { return !model.empty(); }
  VideoPart part() const;  // Only of one that is used.
  std::int64_t bytes() const { return is_used() ? part().bytes : unused_bytes; }
};

using Checkpoints = std::vector<const Checkpoint*>;

inline constexpr std::string_view kGemma3Id = "gemma-3-12b-it-qat-q4_0-unquantized";
inline constexpr std::string_view kControlId = "ltx-2.3-22b-ic-lora-union-control-ref0.5";
inline constexpr std::string_view kDepthId = "dpt-hybrid-midas";
inline constexpr std::string_view kImageId = "z-image-turbo";

// In the application's order.
std::span<const Checkpoint> checkpoints();

// An unknown id is an invalid_request.
const Checkpoint& checkpoint(std::string_view id);

// Those that `cp_ids` names, each once and in order.
Checkpoints read_checkpoints(Fields& fields);

// Its source is `hub` if it is not on this machine.
LocatedPart locate(const Checkpoint& checkpoint, const Backend& backend);

inline bool is_on_disk(const Checkpoint& checkpoint, const Backend& backend) {
  return locate(checkpoint, backend).source != LocatedPart::Source::hub;
}

Json ids_of(const Checkpoints& checkpoints);

}  // namespace kinevox::desktop
