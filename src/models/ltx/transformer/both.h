#pragma once

namespace kinevox::ltx {

// One for the picture and one for the sound.
template <class T>
struct Both {
  T video;
  T audio;
};

}  // namespace kinevox::ltx
