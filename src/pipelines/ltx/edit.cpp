#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "media/clip_encoder.h"
#include "media/frame_reader.h"
#include "media/framing.h"
#include "pipelines/ltx/conditioning.h"
#include "pipelines/ltx/production.h"
#include "pipelines/ltx/seams.h"

namespace kinevox::ltx {
namespace {

constexpr double kCrossfadeSeconds = 0.02;
constexpr double kDissolveSeconds = 0.125;

// The result is `head` up to the window's new frames, then those, and then `tail`.
class Edit {
 public:
  Edit(const Production& production, Renderer& renderer)
      : production_(production),
        renderer_(renderer),
        retake_(production.order.request.retake),
        timeline_(production.layout.timeline),
        canvas_(production.layout.canvas),
        window_(production.layout.windows.front()),
        head_(*production.inputs.clip),
        tail_(production.inputs.next_clip ? *production.inputs.next_clip : head_),
        tail_origin_(retake_ ? 0 : window_.made.end),
        format_(head_.sound() ? head_.sound() : tail_.sound()) {
    if (!format_ && !changes_picture()) format_.emplace();
  }

  // Gives whether the result has the sound that it should.
  bool render() {
    if (!format_ && changes_sound()) {
      production_.events.warning("The footage has no sound, so the result has none. A retake of the sound adds some.");
    }
    WindowSink sink;
    if (format_ && changes_sound()) {
      sink.sound = [&](const std::vector<float>& samples) { sound_ = convert_sound(samples, {}, *format_); };
      sink.sound_failed = [&](const Error& error) {
        if (!changes_picture()) throw Error(error.details());
        production_.events.warning(fmt::format("The new frames have {}, because theirs failed. {}",
                                               retake_ ? "the clip's own sound" : "no sound", error.what()));
      };
    }
    if (changes_picture()) {
      sink.frame = [&](int frame, Picture picture) {
        if (frame == window_.before) before_ = match_colour(picture, given_frame(frame));
        if (frame == window_.after) after_ = match_colour(picture, given_frame(frame));
        const int place = window_.origin + frame;
        if (place >= window_.made.first && place < window_.made.end) frames_.push_back(std::move(picture));
      };
    }
    renderer_.render(job(), sink);
    return format_ && (!changes_sound() || sound_);
  }

  // A clip of a very high or low rate has another count of frames than its timeline, and `result` gets the true one.
  void write(VideoResult& result) {
    ClipOptions options{.sound = format_, .sources = {head_}};
    if (production_.inputs.next_clip) options.sources.push_back(tail_);
    ClipEncoder encoder(production_.output, production_.order.output_name, timeline_, production_.recipe, options);
    if (format_) write_sound(encoder);
    const auto report = [&](int done) { renderer_.report(VideoPhase::writing, done, timeline_.frames); };
    const FrameSpan made = changes_picture() ? window_.made : FrameSpan{timeline_.frames, timeline_.frames};
    report(0);
    if (made.first > 0) encoder.copy_frames(head_, {0, made.first}, report);
    FrameSpan span{.first = encoder.written().frames};
    if (changes_picture()) write_new_frames(encoder, report);
    span.end = encoder.written().frames;
    if (made.end < timeline_.frames) {
      encoder.copy_frames(tail_, {made.end - tail_origin_, timeline_.frames - tail_origin_},
                          [&](int done) { report(made.end + done); });
    }
    encoder.finish();
    result.planned.format = encoder.written();
    result.encoder = encoder.encoder_name();
    const auto scaled = [&](int frame) {
      return static_cast<int>(std::lround(1.0 * frame * span.end / timeline_.frames));
    };
    result.span = changes_picture() ? span : FrameSpan{scaled(window_.made.first), scaled(window_.made.end)};
    report(timeline_.frames);
  }

 private:
  bool changes_picture() const { return !retake_ || retake_->tracks != Retake::Tracks::sound; }
  bool changes_sound() const { return !retake_ || retake_->tracks != Retake::Tracks::picture; }

  // The footage's frame at this one of the window's, which is not among the new.
  Picture given_frame(int frame) const {
    const int place = window_.origin + frame;
    const bool early = place < window_.made.first;
    return {canvas_.picture,
            FrameReader(early ? head_ : tail_, early ? place : place - tail_origin_, canvas_.picture).read(1)};
  }

  ClipJob job() const {
    ClipJob job = renderer_.begin_part(0);
    if (production_.inputs.next_clip) {
      for (const int frame : {*window_.before, *window_.after}) {
        job.images.push_back(image_for(given_frame(frame), canvas_, production_.order.model.version, frame));
      }
      return job;
    }
    const double fps = timeline_.fps.value();
    const int first = window_.origin + window_.source.first - (window_.before ? 0 : tail_origin_);
    ClipSource& source = job.source;
    source = {.first = window_.source.first,
              .frames = window_.source.end - window_.source.first,
              .picture = frames_for(head_, first, canvas_)};
    if (head_.sound()) source.sound = WindowSounds(head_, first, timeline_.fps).read(first, source.frames);
    // A latent frame is made anew if the span touches it, so the span keeps clear of its neighbours' edges.
    if (changes_picture()) source.anew.video = {(window_.anew.first + 0.25) / fps, (window_.anew.end - 0.25) / fps};
    if (changes_sound()) {
      const double origin = window_.origin / fps;
      source.anew.audio = retake_
                              ? TimeSpan{retake_->start - origin, std::min(retake_->end - origin, window_.frames / fps)}
                              : TimeSpan{window_.anew.first / fps, window_.anew.end / fps};
    }
    return job;
  }

  void write_sound(ClipEncoder& encoder) const {
    const SoundFormat& format = *format_;
    const auto sample_of = [&](int frame) { return first_sample_of(frame, timeline_.fps, format.sample_rate); };
    const std::int64_t total = sample_of(timeline_.frames);
    if (retake_ && !sound_) return encoder.add_sound(SoundReader(head_, 0, format), total);

    // A retake's sound changes between the very times that were given, and not at the nearest frames.
    const auto sample_at = [&](double seconds) {
      return std::llround(std::min<double>(seconds * format.sample_rate, total));
    };
    const std::int64_t first = retake_ ? sample_at(retake_->start) : sample_of(window_.made.first);
    const std::int64_t end = retake_ ? sample_at(retake_->end) : sample_of(window_.made.end);
    const std::int64_t in_tail = end - sample_of(tail_origin_);
    const std::int64_t fade = std::llround(kCrossfadeSeconds * format.sample_rate);
    std::vector<float> made =
        excerpt(sound_.value_or(std::vector<float>()), format.channels, first - sample_of(window_.origin), end - first);
    if (first > 0) lead_in(made, SoundReader(head_, first - fade, format).read(fade), format.channels);
    if (end < total) lead_out(made, SoundReader(tail_, in_tail, format).read(fade), format.channels);

    if (first > 0) encoder.add_sound(SoundReader(head_, 0, format), first);
    encoder.add_sound(std::move(made));
    if (end < total) encoder.add_sound(SoundReader(tail_, in_tail, format), total - end);
  }

  void write_new_frames(ClipEncoder& encoder, const std::function<void(int)>& report) {
    const Size size{timeline_.width, timeline_.height};
    const ColourCorrection from = before_.value_or(after_.value_or(ColourCorrection())), to = after_.value_or(from);
    const auto [first, end] = window_.made;
    const int count = end - first;
    // The model joins the footage only at the edge of a latent frame, and perhaps at a lower resolution.
    const int ramp = std::min(frames_before(kDissolveSeconds, timeline_.fps), (count - 1) / 2);
    std::optional<FrameReader> old;
    if (retake_) old.emplace(head_, first, size);
    for (int i = 0; i < count; ++i) {
      Picture picture = std::move(frames_.at(i));
      correct(picture, between(from, to, (i + 0.5) / count));
      std::vector<std::uint8_t> rgb = scale_frames(picture.rgb, picture.size, size);
      if (retake_) {
        const std::vector<std::uint8_t> was = old->read(1);
        const int inside = std::min(first > 0 ? i : ramp, end < timeline_.frames ? count - 1 - i : ramp);
        if (inside < ramp) dissolve(rgb, was, (inside + 1.0) / (ramp + 1));
        encoder.replace_frames(head_, first + i, rgb);
      } else {
        encoder.write_frames(rgb);
      }
      report(first + i + 1);
    }
  }

  const Production& production_;
  Renderer& renderer_;
  const std::optional<Retake>& retake_;
  const VideoFormat& timeline_;
  const Canvas& canvas_;
  const VideoWindow& window_;
  const Footage &head_, &tail_;
  int tail_origin_;                    // The result's frame at which the tail's footage would begin.
  std::optional<SoundFormat> format_;  // Of the result's sound.

  // What the model made: all of the window's sound, and the new frames.
  std::optional<std::vector<float>> sound_;
  std::vector<Picture> frames_;
  std::optional<ColourCorrection> before_, after_;
};

}  // namespace

void edit(const Production& production, Renderer& renderer, VideoResult& result) {
  Edit edit(production, renderer);
  result.sound = edit.render();
  edit.write(result);
}

}  // namespace kinevox::ltx
