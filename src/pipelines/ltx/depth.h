// A frame's depth, drawn as LTX's control models take it.
#pragma once

#include <filesystem>
#include <memory>

#include "media/picture.h"
#include "request/placement.h"

namespace kinevox::dpt {
class DepthModel;
}

namespace kinevox::ltx {

class DepthPainter {
 public:
  // `folder` is a copy of Intel/dpt-hybrid-midas. The published model takes under 1 GB of the device while this lives.
  DepthPainter(const std::filesystem::path& folder, Device device);

  // Of the same size, in Inferno's colours from black for the frame's farthest point to yellow for its nearest.
  Picture operator()(const Picture& frame) const;

 private:
  std::shared_ptr<const dpt::DepthModel> model_;
};

}  // namespace kinevox::ltx
