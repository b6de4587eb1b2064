#include "jobs/image_service.h"

#include "jobs/input_check.h"
#include "jobs/render_seat.h"
#include "request/image_rules.h"

namespace kinevox {
namespace {

std::string model_name(const ImageRequest& request, const Models& models) {
  return request.model ? *request.model : models.default_image();
}

}  // namespace

ImageOutline ImageService::outline(const ImageRequest& request, const std::stop_token& stop, Booking* booking) const {
  validate(request);
  if (request.image) check_input({"image", *request.image});
  const ImageModel model = runtime_.models().find_image(model_name(request, runtime_.models()));
  const auto [route, planned] = route_and_plan(runtime_, PlanImageOrder{request, model}, stop, booking);
  return {.model = model.name, .on_disk = !model.folder.empty(), .planned = planned, .route = route};
}

ImageResult ImageService::make(const ImageRequest& request, int output, const std::string& output_name,
                               const ImageJobEvents& events, const Run& run) const {
  Booking booking;
  const ImageOutline outlined = outline(request, run.stop, &booking);
  const Route& route = outlined.route;
  announce(route, events.image, run);
  events.planned(outlined);

  const Models& models = runtime_.models();
  ImageOrder order{request, models.image(model_name(request, models)), output_name, stays_warm(runtime_, route)};
  order.request.device = route.device;
  const char* workload = request.image ? "image_edit" : "image_generation";
  const RenderSeat seat(runtime_, route, {outlined.model, workload, outlined.planned.plan.peak_bytes}, run);
  return seat->make_image(order, output, seat.relaying(events.image), seat.control());
}

}  // namespace kinevox
