#include "server/images/order.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/wording.h"
#include "request/checks.h"
#include "request/common_fields.h"
#include "request/image_fields.h"
#include "request/image_rules.h"
#include "request/video_words.h"

namespace kinevox::images {
namespace {

constexpr int kMostImagesAtOnce = 10;
constexpr int kLowSteps = 4, kMediumSteps = 6;

constexpr std::string_view kFields = R"(
  "prompt": {"type": "string", "minLength": 1},
  "model": {"type": "string", "description": "A name from /v1/models. OpenAI's names mean the default one."},
  "n": {"type": "integer", "minimum": 1, "maximum": 10, "default": 1},
  "size": {"type": "string", "default": "auto", "description": "Each side goes to the nearest multiple of 16."},
  "quality": {"enum": ["auto", "low", "medium", "high", "standard", "hd"],
              "description": "low and medium take fewer steps."},
  "response_format": {"enum": ["b64_json", "url"], "default": "b64_json"},
  "output_format": {"enum": ["png", "jpeg", "webp"], "default": "png"},
  "output_compression": {"type": "integer", "minimum": 0, "maximum": 100, "description": "100 is the best quality."},
  "background": {"enum": ["auto", "opaque"]},
  "moderation": {"enum": ["auto", "low"], "description": "Kinevox filters nothing."},
  "style": {"const": "natural"},
  "stream": {"type": "boolean"},
  "partial_images": {"type": "integer", "minimum": 0, "maximum": 3, "description": "At most so many. None is sent."},
  "user": {"type": "string"},
  "safety_identifier": {"type": "string"},
  "seed": {"type": "integer", "minimum": 0, "description": "Of the first image. Each other has the next."},
  "steps": {"type": "integer"},
  "aspect": {"type": "string"},
  "metadata": {"type": "boolean"},
  "device": {"type": "string"},
  "engine": {"type": "string"},
  "memory_limit": {"type": ["string", "number"]})";

constexpr std::string_view kEditFields = R"(
  "strength": {"type": "number", "maximum": 1, "description": "How far to leave the image."},
  "images": {"type": "array", "maxItems": 1, "items": {"type": "object"}, "description": "In the place of image."})";

// The field's word, which must be one of `words`. Without one it is the first.
std::string choice(Fields& fields, const char* name, std::initializer_list<std::string_view> words) {
  std::string word = fields.word(name).value_or(std::string(*words.begin()));
  if (std::ranges::count(words, word) > 0) return word;
  throw refusal(name, fmt::format("Kinevox has no {} '{}'.", name, printable(word)),
                fmt::format("Use {}.", fmt::join(words, " or ")));
}

void read_quality(Fields& fields, Order& order) {
  const std::string quality = choice(fields, "quality", {"auto", "low", "medium", "high", "standard", "hd"});
  const bool lowered = quality == "low" || quality == "medium";
  order.quality = lowered ? quality : "high";
  order.request.steps = fields.get<int>("steps");
  if (order.request.steps && quality != "auto") {
    throw refusal("steps", "The quality decides the steps.", "Give the one or the other.");
  }
  if (lowered) order.request.steps = quality == "low" ? kLowSteps : kMediumSteps;
}

void read_picture(Fields& fields, ImageRequest& request) {
  if (const std::string size = fields.word("size").value_or("auto"); size != "auto") {
    request.size = nearest_image_size(parse_size(size));
  }
  request.aspect = fields.word("aspect", parse_aspect);
  request.format = parse_image_format(choice(fields, "output_format", {"png", "jpeg", "webp"}));
  const std::optional<int> compression = fields.get<int>("output_compression");
  check_range("output_compression", compression, 0, 100);
  if (compression) request.quality = std::max(*compression, 1);
  choice(fields, "background", {"auto", "opaque"});
  choice(fields, "moderation", {"auto", "low"});
  choice(fields, "style", {"natural"});
}

void read_delivery(Fields& fields, Order& order) {
  const std::optional<int> count = fields.get<int>("n");
  check_range("n", count, 1, kMostImagesAtOnce);
  order.count = count.value_or(1);
  order.as_url = choice(fields, "response_format", {"b64_json", "url"}) == "url";
  order.stream = fields.get<bool>("stream").value_or(false);
  if (order.stream && order.as_url) {
    throw refusal("response_format", "A stream's events hold their images in base64.", "Leave it out.");
  }
  // The API promises at most so many.
  check_range("partial_images", fields.get<int>("partial_images"), 0, order.stream ? 3 : 0,
              order.stream ? "" : " without a stream");
  for (const char* name : {"user", "safety_identifier"}) {
    if (std::optional<std::string> user = fields.word(name); user && !user->empty()) order.user = std::move(user);
  }
}

void read_source(OpenAiBody& body, ImageRequest& request) {
  body.fields().refuse("input_fidelity", "Z-Image has one setting for how much of the image stays.",
                       "Give 'strength' instead, from near 0 to 1.");
  request.image = body.file("images");
  if (!request.image) throw refusal("image", "There is no image to edit.", "Send one as a file.");
  request.strength = body.fields().get<double>("strength");
}

bool is_openais(const std::string& model) {
  return model.starts_with("gpt-image") || model.starts_with("chatgpt-image") || model.starts_with("dall-e");
}

}  // namespace

Order read_order(OpenAiBody& body, Verb verb, const ModelPolicy& policy) {
  Fields& fields = body.fields();
  Order order{.request = {.prompt = fields.require<std::string>("prompt")},
              .names = {{"quality", "output_compression"}, {"format", "output_format"}}};
  ImageRequest& request = order.request;
  read_common_fields(fields, request);
  if (request.model && is_openais(*request.model) && !policy.served.contains(*request.model)) request.model.reset();
  read_picture(fields, request);
  read_quality(fields, order);
  read_delivery(fields, order);
  if (verb == Verb::edit) read_source(body, request);
  request.metadata = fields.on_by_default("metadata");
  request.memory_limit = fields.word("memory_limit", parse_memory_limit);
  fields.finish();
  return order;
}

std::vector<http::Content> body_of(Verb verb) {
  const auto schema = [](const std::string& more) {
    return fmt::format(R"({{"type": "object", "required": ["prompt"], "properties": {{{}{}}}}})", kFields, more);
  };
  if (verb == Verb::generation) return {{http::kJson, schema("")}};
  const auto with_image = [&](bool form) {
    return schema(fmt::format(", {}, {}", kEditFields, file_properties("image", "To start from.", form)));
  };
  return {{http::kMultipart, with_image(true)}, {http::kJson, with_image(false)}};
}

}  // namespace kinevox::images
