#include "server/cluster/messages.h"

#include <nlohmann/json.hpp>

#include "jobs/job_record.h"

namespace kinevox::cluster {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ticket, server, job)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Order, version, ticket, request_bytes, input_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NodeStatus, id, name, version, devices, running, models, telemetry)

namespace {

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Job job_in(const Json& json) {
  Job job;
  if (!decode_record(json.at("record").get<std::string>(), job)) throw std::invalid_argument("record");
  return job;
}

void read(const Json& json, Order& order) { json.get_to(order); }

void read(const Json& json, NodeStatus& status) {
  json.get_to(status);
  if (!is_json(status.telemetry)) throw std::invalid_argument("telemetry");
}

void read(const Json& json, Report& report) {
  report = {json.at("node"), json.at("attempt"), job_in(json), json.at("embeddings_bytes")};
  const Json& now = json.at("progress");
  const auto number = [&](const char* name) {
    return now.at(name).is_null() ? std::nullopt : std::optional(now.at(name).get<double>());
  };
  report.job.progress = {now.at("phase"),       now.at("step"),   now.at("steps"), number("fraction"),
                         number("eta_seconds"), now.at("detail"), now.at("part"),  now.at("parts")};
}

void read(const Json& json, Answer& answer) {
  const Job job = job_in(json);
  answer = {job.error, json.at("request"), json.at("abridged"), json.at("extension"),
            job.route, job.notes,          json.at("plan")};
}

}  // namespace

std::string encode(const Order& order) { return text_of(order); }

std::string encode(const NodeStatus& status) { return text_of(status); }

std::string encode(const Report& report) {
  const auto& [phase, step, steps, fraction, eta_seconds, detail, part, parts] = report.job.progress;
  const auto number = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  return text_of({{"node", report.node},
                  {"attempt", report.attempt},
                  {"record", encode_record(report.job)},
                  {"embeddings_bytes", report.embeddings_bytes},
                  {"progress",
                   {{"phase", phase},
                    {"step", step},
                    {"steps", steps},
                    {"fraction", number(fraction)},
                    {"eta_seconds", number(eta_seconds)},
                    {"detail", detail},
                    {"part", part},
                    {"parts", parts}}}});
}

std::string encode(const Answer& answer) {
  return text_of({{"record", encode_record({.route = answer.route, .notes = answer.notes, .error = answer.error})},
                  {"request", answer.request},
                  {"abridged", answer.abridged},
                  {"extension", answer.extension},
                  {"plan", answer.plan}});
}

template <class T>
std::optional<T> decode(std::string_view text) {
  try {
    T message;
    read(Json::parse(text), message);
    return message;
  } catch (const Json::exception&) {
    return std::nullopt;
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

template std::optional<Order> decode(std::string_view);
template std::optional<Report> decode(std::string_view);
template std::optional<Answer> decode(std::string_view);
template std::optional<NodeStatus> decode(std::string_view);

}  // namespace kinevox::cluster
