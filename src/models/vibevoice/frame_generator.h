// The loop that reads five tokens and makes six frames, in turn, and goes on making frames once the text is used up.
// Its caches and recorded steps serve one utterance after another.
#pragma once

#include <optional>
#include <vector>

#include "models/vibevoice/backbone.h"
#include "models/vibevoice/denoiser.h"
#include "models/vibevoice/preset.h"
#include "tensor/replay.h"

namespace kinevox::vibevoice {

struct Frame {
  Tensor latent;  // [1, latent_width]
  bool stops;     // The model ends the speech after it.
};

// How many frames come before the last of so many tokens is read.
int frames_before_all_is_read(int tokens);

// The most frames for which the model has positions after this voice and text; 0 or less for none.
int room_for_frames(const ModelConfig& config, const Preset& voice, int tokens);

class FrameGenerator {
 public:
  // Both must outlive this.
  FrameGenerator(const Backbone& backbone, const DiffusionHead& head);
  FrameGenerator(const FrameGenerator&) = delete;
  FrameGenerator& operator=(const FrameGenerator&) = delete;

  // Starts an utterance of at least one token, and forgets the one before.
  void begin(const Preset& voice, std::vector<int> tokens, const Denoising& options);

  // The next frame, from `noise` as a Denoiser takes it, which may be on the host. Until keep() is called, another call
  // draws the same frame anew. Values that are not finite are a generation_failed error.
  Frame draw(const Tensor& noise);
  void keep();

 private:
  void read_up_to(int end);
  std::vector<Tensor> step(const std::vector<Tensor>& inputs);

  const Backbone& backbone_;
  const DiffusionHead& head_;
  Backbone::Caches caches_;
  std::optional<Denoiser> denoiser_;
  Replay reading_;
  std::optional<Replay> speaking_;

  std::vector<int> tokens_;
  int read_ = 0;  // Of the tokens.
  int kept_ = 0;  // Frames.
  int lower_start_ = 0, positive_start_ = 0, negative_start_ = 0;
  Tensor conditions_, drawn_conditions_;  // For the next frame, and after the one last drawn.
};

}  // namespace kinevox::vibevoice
