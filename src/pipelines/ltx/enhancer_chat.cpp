#include "pipelines/ltx/enhancer_chat.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/dpt/resize.h"
#include "tensor/ops.h"
#include "text/unicode.h"
#include "text/utf8.h"

namespace kinevox::ltx {
namespace {

constexpr int kLongerSide = 896;

constexpr const char* kClipTask =
    "You turn a short idea into the caption of a video clip with sound. A video model will make the clip from your "
    "caption and nothing else.\n"
    "Begin with \"Style:\" and a few words for the look, which is realistic and cinematic unless the idea says "
    "otherwise. Then tell what happens, in the present tense and in the order in which it happens, as one unbroken "
    "shot.\n"
    "Weave the sounds in where they occur, and name their sources: gravel under a tyre, a kettle in the next room.\n"
    "Have someone speak or sing only if the idea calls for it. Then give the very words in quotation marks, and say "
    "how the voice sounds and in what language if that is not English. Words that the idea quotes stay as they are.\n"
    "Move the camera only if the idea does. Give no times, and nothing that can be neither seen nor heard.\n";

constexpr const char* kImageTask =
    "You turn a short idea into the description of one still picture. An image model will make the picture from your "
    "description and nothing else.\n"
    "Give the subject first, then the setting, the framing, the light and the medium. Put any lettering that is to "
    "appear in quotation marks. Say nothing of motion over time, or of sound.\n";

constexpr const char* kInvent =
    "Where the idea is silent, choose definite details of place, light, surfaces, faces and clothes.\n";

constexpr const char* kFirstFrame =
    "The picture is the clip's first frame. Do not describe it over again, and contradict nothing in it: a caption at "
    "odds with it makes the clip jump. Be brief, and tell what moves, changes and is heard from there on.\n";

constexpr const char* kPictureToChange =
    "The picture is the one to change. Describe it as it should look afterwards, with all that the idea leaves alone "
    "kept as it is.\n";

constexpr const char* kUnseen =
    "The result starts from a photo that you cannot see. So make up nothing about how people, things or the place "
    "look, and be brief.\n";

constexpr const char* kControlled =
    "Another video fixes the motion, the layout and the camera. Add no action of your own, and spend your words on "
    "appearance, materials, light and sound.\n";

constexpr const char* kForm =
    "Keep everything that the idea asks for, and add no one to it. If it is detailed already, change little. Use "
    "calm, literal words and no superlatives.\n"
    "Answer with one paragraph of plain English and nothing more: no heading, preamble, list or question. If you "
    "cannot do this, answer with the idea unchanged.";

char32_t plain(char32_t c) {
  constexpr std::u32string_view kFancy = U"\u2018\u2019\u201c\u201d\u2014\u2013\u00a0\u2032\u2212";
  constexpr std::u32string_view kPlain = U"''\"\"-- '-";
  const std::size_t at = kFancy.find(c);
  return at == kFancy.npos ? c : kPlain[at];
}

}  // namespace

std::string instructions_for(EnhanceRequest::Purpose purpose, PhotoUse photo) {
  using enum EnhanceRequest::Purpose;
  const char* shown = purpose == image ? kPictureToChange : kFirstFrame;
  return fmt::format("{}{}{}{}", purpose == image ? kImageTask : kClipTask,
                     photo == PhotoUse::none    ? kInvent
                     : photo == PhotoUse::shown ? shown
                                                : kUnseen,
                     purpose == controlled_clip ? kControlled : "", kForm);
}

// Gemma 3 has no turn for the system, whose words open the user's.
gemma::Prompt chat_for(const GemmaTokenizer& tokenizer, std::string_view instructions, std::string_view prompt,
                       const Tensor& picture) {
  gemma::Prompt chat{.picture = picture};
  const auto mark = [&](std::string_view token, std::size_t times = 1) {
    chat.ids.insert(chat.ids.end(), times, tokenizer.control_token(token));
  };
  const auto say = [&](const std::string& text) { tokenizer.encode_text(text, chat.ids); };
  mark("<bos>", 2);  // In the reference, the template writes one and the tokenizer another.
  mark("<start_of_turn>");
  if (picture) {
    say(fmt::format("user\n{}\n\n\n\n", instructions));
    mark("<start_of_image>");
    chat.picture_at = static_cast<int>(chat.ids.size());
    mark("<image_soft_token>", picture.size(0));
    mark("<end_of_image>");
    say(fmt::format("\n\nUser Raw Input Prompt: {}.", GemmaTokenizer::strip(prompt)));
  } else {
    say(fmt::format("user\n{}\n\nuser prompt: {}", instructions, GemmaTokenizer::strip(prompt)));
  }
  mark("<end_of_turn>");
  say("\n");
  mark("<start_of_turn>");
  say("model\n");
  return chat;
}

// The reference builds its model without generation_config.json, so the top 50 are transformers' own default.
gemma::Writing writing_for(const GemmaTokenizer& tokenizer, std::uint64_t seed) {
  return {.sampling = {.temperature = 0.7F, .top_k = 50},
          .seed = seed,
          .most_tokens = 512,
          .stops = {tokenizer.control_token("<eos>"), tokenizer.control_token("<end_of_turn>")}};
}

// In two steps, as LTX-2 and then Gemma's processor take them.
Tensor square_pixels(const Picture& photo, int side) {
  const double scale = 1.0 * kLongerSide / std::max(photo.size.width, photo.size.height);
  const auto scaled = [&](int length) { return std::max(1, static_cast<int>(length * scale)); };
  const Size size{scaled(photo.size.width), scaled(photo.size.height)};
  const Tensor fitted = from_floats(cover(photo, size), {1, size.height, size.width, 3}, kHost);
  return reshape(dpt::resize(fitted, side, side, dpt::Resampling::smooth_bilinear), {side, side, 3});
}

std::string tidy_answer(std::string_view answer, bool cut_short) {
  std::string text;
  while (!answer.empty()) {
    const char32_t c = take_utf8(answer);
    if (c == kInvalidCodePoint || is_binary(c)) continue;
    if (c == U'\r' || c == U'\ufeff') continue;  // A prompt that is given back would lose these, and so differ.
    if (!text.empty() || is_letter(c)) append_utf8(text, plain(c));
  }
  if (const std::size_t last = text.find_last_of(".!?"); cut_short && last != text.npos) {
    text.resize(std::min(text.find_first_not_of("\"'", last + 1), text.size()));
  }
  return std::string(GemmaTokenizer::strip(text));
}

}  // namespace kinevox::ltx
