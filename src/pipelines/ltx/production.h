// The two ways in which windows become a file. Each adds what happened to `result`.
#pragma once

#include <string>

#include "pipelines/ltx/renderer.h"

namespace kinevox::ltx {

struct Production {
  const VideoOrder& order;
  Inputs& inputs;  // Each photo is let go once it is used.
  const Adapters& adapters;
  const Layout& layout;
  const VideoEvents& events;
  int output;
  std::string recipe;  // Empty for none.
};

// A new clip, whose frames are written as they are decoded, part after part.
void generate(const Production& production, Renderer& renderer, VideoResult& result);

// A retake, an extension or a bridge: one window, spliced into the footage.
void edit(const Production& production, Renderer& renderer, VideoResult& result);

}  // namespace kinevox::ltx
