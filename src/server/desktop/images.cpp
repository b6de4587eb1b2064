// POST /api/generate-image.
#include <algorithm>

#include "request/checks.h"
#include "request/image_rules.h"
#include "server/desktop/clips.h"
#include "server/submission.h"

namespace kinevox::desktop {
namespace {

constexpr int kUsualSteps = 4, kMostAtOnce = 12;

struct ImagesOrder {
  ImageRequest request;
  int count = 1;
};

int at_least(Fields& fields, const char* name, int least, int usual) {
  const int value = fields.get<int>(name).value_or(usual);
  if (value >= least) return value;
  throw refusal(name, fmt::format("'{}' is {}.", name, value), fmt::format("Use at least {}.", least));
}

ImagesOrder read_images_order(Fields& fields) {
  const auto side = [&](const char* name) {
    return at_least(fields, name, kImageGrid, kDefaultImageSide) / kImageGrid * kImageGrid;
  };
  ImageRequest request{.prompt = required_prompt(fields), .steps = at_least(fields, "numSteps", 1, kUsualSteps)};
  const Size size{side("width"), side("height")};
  const double strength = number_in(fields, "strength", 0, 1).value_or(kDefaultImageStrength);
  if (const auto image = text_of(fields, "imagePath")) {
    request.image = *image;
    request.strength = strength;
  } else {
    request.size = size;
  }
  if (skipped_steps(request) >= request.steps) {
    throw failure(422, "EDIT_STRENGTH_TOO_LOW_FOR_STEPS", "At this strength the image would not change.", "Raise it.");
  }
  return {request, std::min(at_least(fields, "numImages", 1, 1), kMostAtOnce)};
}

Json generate_images(const http::Request& request, const Backend& backend) {
  ImagesOrder order = read_body(request, read_images_order);
  order.request.seed = backend.seed(backend.choices());
  const auto prepare = [&services = backend.services, order](Inputs& inputs, const std::stop_token& stop) {
    ImageRequest image = order.request;
    if (image.image) refer(*image.image, inputs, services);
    std::vector<NewJob> jobs;
    for (; std::ssize(jobs) < order.count; ++image.seed) jobs.push_back(prepare_job(services, image, inputs, stop).job);
    return jobs;
  };
  const Generation made = backend.slot.make(order.request.image ? "zit_edit" : "zit_image", prepare, request.stop());
  if (made.status != Generation::Status::complete) return {{"status", "cancelled"}};
  return {{"status", "complete"}, {"image_paths", made.results}};
}

}  // namespace

void add_image_routes(http::Routes& routes, const Backend& backend) {
  serve(routes, operation("POST", "/api/generate-image"),
        [&](const http::Request& request) { return generate_images(request, backend); });
}

}  // namespace kinevox::desktop
