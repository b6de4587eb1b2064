#include "server/images/routes.h"

#include <fmt/core.h>

#include <memory>

#include "request/image_fields.h"
#include "server/base64.h"
#include "server/images/batch.h"
#include "server/images/order.h"
#include "server/submission.h"
#include "server/wire.h"

namespace kinevox::images {
namespace {

using http::Request;
using http::Response;
using Json = nlohmann::ordered_json;

constexpr const char* kImage = R"({
  "id": {"type": "string", "description": "Its job's."},
  "seed": {"type": "integer"},
  "b64_json": {"type": "string"},
  "url": {"type": "string", "description": "It needs the server's key, if there is one."}})";

constexpr const char* kImages = R"({
  "created": {"type": "integer"},
  "data": {"type": "array", "items": {"$ref": "#/components/schemas/Image"}},
  "model": {"type": "string"},
  "size": {"type": "string"},
  "quality": {"enum": ["low", "medium", "high"]},
  "background": {"const": "opaque"},
  "output_format": {"enum": ["png", "jpeg", "webp"]},
  "safety_identifier": {"type": ["string", "null"]}})";

std::shared_ptr<Batch> submit(const Order& order, const Inputs& inputs, const Request& request,
                              const Services& services) {
  try {
    services.queue.check_room();
    NewJob job = prepare_job(services, order.request, inputs, request.stop()).job;
    Json fields = Json::parse(job.request);
    auto batch = std::make_shared<Batch>(services.queue);
    for (int i = 0; i < order.count; ++i) {
      fields["seed"] = order.request.seed + i;
      job.request = to_text(fields);
      batch->submit(job);
    }
    return batch;
  } catch (const Error& error) {
    rethrow_renamed(error, order.names);
  }
}

// As the client reached this server, perhaps through a proxy.
std::string origin_of(const Request& request) {
  const char* scheme = request.header("X-Forwarded-Proto") == "https" ? "https" : "http";
  return fmt::format("{}://{}", scheme, request.header("Host").value_or("localhost"));
}

Json image_json(const Job& job, const Order& order, const Request& request) {
  Json image = {{"id", job.id}, {"seed", Json::parse(job.request).at("seed")}};
  if (order.as_url) {
    image["url"] = fmt::format("{}/v1/jobs/{}/content", origin_of(request), job.id);
  } else {
    image["b64_json"] = to_base64(read_file(job.file));
  }
  return image;
}

// What all the images of a request have in common.
Json traits_json(const Job& job, const Order& order) {
  const Json result = Json::parse(job.result);
  return {{"model", result.at("model")},
          {"size", fmt::format("{}x{}", result.value("width", 0), result.value("height", 0))},
          {"quality", order.quality},
          {"background", "opaque"},
          {"output_format", to_string(order.request.format)},
          {"safety_identifier", or_null(order.user)}};
}

std::int64_t finished_at(const Job& job) { return static_cast<std::int64_t>(job.finished_at.value_or(0)); }

Response stream_images(std::shared_ptr<Batch> batch, Order order, Verb verb, const Request& request) {
  return Response::events([batch = std::move(batch), order = std::move(order), verb, &request](http::EventStream& out) {
    const char* type = verb == Verb::edit ? "image_edit.completed" : "image_generation.completed";
    out.open();
    for (const std::string& id : batch->ids()) {
      const Job job = batch->finish(id, request.stop());
      Json event = {{"type", type}, {"created_at", finished_at(job)}};
      event.update(traits_json(job, order));
      event.update(image_json(job, order, request));
      out.send({.data = to_text(event), .name = type});
    }
  });
}

Response make_images(const Request& request, Verb verb, const Services& services) {
  OpenAiBody body(request, verb == Verb::edit ? "image" : "", services);
  Order order = read_order(body, verb, services.settings.models);
  std::shared_ptr<Batch> batch = submit(order, body.inputs(), request, services);
  if (order.stream) return stream_images(std::move(batch), std::move(order), verb, request);

  Json answer = {{"created", 0}, {"data", Json::array()}};
  for (const std::string& id : batch->ids()) {
    const Job job = batch->finish(id, request.stop());
    answer["created"] = finished_at(job);
    answer["data"].push_back(image_json(job, order, request));
    answer.update(traits_json(job, order));
  }
  return Response::json(answer);
}

}  // namespace

void add_routes(http::Routes& routes, const Services& services) {
  routes.add_schema("Image", record_schema(kImage, {"b64_json", "url"}));
  routes.add_schema("Images", record_schema(kImages));
  const auto add = [&](Verb verb, const char* path, const char* id, const char* summary) {
    routes.add({.method = "POST",
                .path = path,
                .id = id,
                .summary = summary,
                .description = "Each image is a job. Those that are unfinished when the client leaves are cancelled.",
                .body = body_of(verb),
                .max_body_bytes = http::kMaxTextBodyBytes,
                .responses = {{200,
                               "The images, or with `stream` an event for each.",
                               {{http::kJson, "Images"}, {http::kEventStream}}},
                              {400, "A field is wrong. `param` names it."},
                              {404, "The server has no such model."},
                              {422, "This machine cannot do it."},
                              {429, "The queue is full."}}},
               [verb, &services](const Request& request) { return make_images(request, verb, services); });
  };
  add(Verb::generation, "/v1/images/generations", "createImage", "Make images, as OpenAI's clients ask for them");
  add(Verb::edit, "/v1/images/edits", "editImage", "Make images from an image and a prompt");
}

}  // namespace kinevox::images
