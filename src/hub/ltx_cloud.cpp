#include "hub/ltx_cloud.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/secrets.h"
#include "base/stopwatch.h"
#include "base/wording.h"
#include "hub/media_type.h"
#include "hub/stop.h"
#include "request/checks.h"
#include "request/cloud.h"

namespace kinevox {
namespace {

using Json = nlohmann::json;
using Failure = HttpResponse::Failure;

constexpr std::size_t kLargestAnswer = std::size_t{1} << 20;
constexpr std::size_t kLargestEmbeddings = std::size_t{128} << 20;  // Those of LTX-2.3 have 13 MB in bf16.

// In seconds.
constexpr int kUsualPatience = 60, kTransferPatience = 300, kClipPatience = 1200;
constexpr int kPollPeriod = 3, kLongestOutage = 600, kLongestJob = 3600;

constexpr std::array<std::string_view, 7> kUnfinished = {"queued",      "pending",  "processing", "running",
                                                         "in_progress", "starting", "started"};

// Empty unless there is a string there.
std::string text_at(const Json& json, const std::string& path) {
  const Json* value = &json;
  for (std::size_t at = 0; at < path.size();) {
    const std::size_t end = std::min(path.find('.', at), path.size());
    const auto found = value->find(path.substr(at, end - at));
    if (found == value->end()) return "";
    value = &*found;
    at = end + 1;
  }
  return value->is_string() ? value->get<std::string>() : "";
}

Json body_of(const HttpResponse& response) { return Json::parse(response.text, nullptr, /*allow_exceptions=*/false); }

std::string complaint_in(const Json& body) {
  for (const char* path : {"error.message", "error", "message", "detail"}) {
    if (std::string text = text_at(body, path); !text.empty()) return text;
  }
  return "";
}

std::string clip_url_in(const Json& body) {
  for (const std::string parent : {"", "result."}) {
    for (const char* name : {"video_url", "output_video", "output_video_url", "output_url", "url"}) {
      if (std::string url = text_at(body, parent + name); !url.empty()) return url;
    }
  }
  return "";
}

bool is_clip(const HttpResponse& response) {
  const std::string type = lower_case(response.header("content-type"));
  return type.find("video") != type.npos || type.find("octet-stream") != type.npos;
}

bool is_whole_success(const HttpResponse& response) {
  return response.succeeded() && response.failure == Failure::none;
}

// It becomes part of an address.
bool is_plain_id(std::string_view id) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("-_.:~").find(c) != std::string_view::npos;
  };
  return id.find_first_not_of('.') != id.npos && std::ranges::all_of(id, is_plain);
}

bool is_this_machine(std::string_view origin) {
  return std::ranges::any_of(
      std::array{"http://127.0.0.1", "http://localhost", "http://[::1]"}, [&](std::string_view host) {
        return origin.starts_with(host) && (origin.size() == host.size() || origin[host.size()] == ':');
      });
}

Error error_of(ErrorCode code, const char* field, std::string cause, std::string remedy) {
  return Error({.code = code, .field = field, .cause = std::move(cause), .remedy = std::move(remedy)});
}

}  // namespace

Bearer cloud_access(const HubSettings& settings) {
  Bearer bearer{settings.ltx_endpoint, read_secret(settings.ltx_key_file)};
  if (bearer.key.empty()) {
    throw refusal(kCloudKeyField, "There is no key for the LTX cloud.",
                  "Set one with `kinevox keys set ltx`, or in the studio's settings.");
  }
  const std::string origin = origin_of(bearer.endpoint + "/").value_or("");
  if (origin.starts_with("https:") || is_this_machine(origin)) return bearer;
  throw refusal("", "KINEVOX_LTX_ENDPOINT is neither an HTTPS address nor one on this machine, so no key may go there.",
                "Set it to one, or unset it.");
}

Error unanswered_request(std::string_view what_happened) {
  return error_of(ErrorCode::generation_failed, "", fmt::format("{} The request may have been charged.", what_happened),
                  "It was not sent again. Look at your LTX account before you ask anew.");
}

LtxCloud::LtxCloud(const HubSettings& settings, HubEvents events)
    : bearer_(cloud_access(settings)), events_(std::move(events)), http_(settings, events_) {}

std::string LtxCloud::upload(std::string_view content) {
  const HttpResponse place = exchange(post("/v1/upload", "", kUsualPatience), kLargestAnswer);
  if (!is_whole_success(place)) throw failure(place);
  const Json body = body_of(place);
  HttpRequest put{.url = text_at(body, "upload_url"), .method = "PUT", .body = content, .patience = kTransferPatience};
  std::string uri = text_at(body, "storage_uri");
  if (put.url.empty() || uri.empty()) throw misunderstood(place);
  check_address(put.url);

  bool typed = false;
  const Json required = body.value("required_headers", Json());
  for (const auto& [name, value] : required.items()) {
    const std::string header = value.is_string() ? fmt::format("{}: {}", name, value.get<std::string>()) : "\n";
    if (std::ranges::any_of(header, [](unsigned char c) { return c < ' '; })) throw misunderstood(place);
    typed = typed || same_name(name, "content-type");
    put.headers.push_back(header);
  }
  if (!typed) put.headers.push_back(fmt::format("Content-Type: {}", media_type_of(content)));
  const HttpResponse stored = http_.send(std::move(put), {});
  if (is_whole_success(stored)) return uri;
  // A store's own words may quote the signature.
  throw error_of(ErrorCode::download_failed, "",
                 fmt::format("The upload to {} failed ({}).", stored.origin,
                             stored.failure == Failure::none ? fmt::format("HTTP {}", stored.status) : stored.reason),
                 "No clip was ordered. Check the network and the file's size, and try again.");
}

LtxCloud::Ticket LtxCloud::order(std::string_view path, const nlohmann::ordered_json& body, const Sink& sink) {
  const std::string json = body.dump();
  HttpRequest request = post(path, json, kClipPatience);
  std::string document;
  bool begun = false;
  request.receive = [&](const HttpResponse& response, std::string_view bytes) {
    if (!is_clip(response)) {
      if (document.append(bytes).size() > kLargestAnswer) throw misunderstood(response);
      return;
    }
    if (!std::exchange(begun, true)) sink.begin();
    sink.append(bytes);
  };
  HttpResponse response = http_.send(std::move(request), bearer_);

  // A gateway's error says nothing of what became of the request behind it.
  const bool refused = response.status / 100 == 3 || response.status / 100 == 4;
  const bool unsent = response.failure == Failure::unreachable || response.failure == Failure::certificate;
  if (refused || unsent) throw failure(response);
  if (!is_whole_success(response)) throw unanswered_request(failure(response).details().cause);
  if (begun) return {};

  response.text = std::move(document);
  const Json answer = body_of(response);
  if (std::string url = clip_url_in(answer); !url.empty()) return {.url = std::move(url)};
  if (std::string id = text_at(answer, "id"); path.starts_with("/v2/") && is_plain_id(id)) return {.id = std::move(id)};
  throw unanswered_request(misunderstood(response).details().cause);
}

std::string LtxCloud::wait_for(std::string_view path, const std::string& id) {
  const HttpRequest poll{.url = fmt::format("{}{}/{}", bearer_.endpoint, path, id), .patience = kUsualPatience};
  for (const Stopwatch clock; clock.seconds() < kLongestJob;) {
    const HttpResponse response = persist([&] { return exchange(poll, kLargestAnswer); });
    if (!response.succeeded()) throw failure(response);
    const Json body = body_of(response);
    const std::string status = text_at(body, "status");
    if (std::string url = clip_url_in(body); status == "completed" && !url.empty()) return url;
    if (status.empty() || status == "completed") throw misunderstood(response);
    if (std::ranges::count(kUnfinished, status) == 0) {
      const std::string complaint = complaint_in(body);
      throw error_of(ErrorCode::generation_failed, "",
                     fmt::format("The LTX cloud's job {} ended with no clip: {}.", quoted(id),
                                 quoted(complaint.empty() ? status : complaint)),
                     "Change the request, or try again later.");
    }
    sleep_unless_stopped(std::chrono::seconds(kPollPeriod), events_.stop);
  }
  throw error_of(ErrorCode::download_failed, "",
                 fmt::format("The LTX cloud has not finished its job {} in an hour.", quoted(id)),
                 "Look at your LTX account before you ask anew.");
}

void LtxCloud::download(const std::string& url, const Sink& sink) {
  check_address(url);
  const auto receive = [&](const HttpResponse& /*response*/, std::string_view bytes) { sink.append(bytes); };
  const HttpResponse response = persist([&] {
    sink.begin();
    return http_.send({.url = url, .patience = kTransferPatience, .receive = receive}, bearer_);
  });
  if (response.succeeded()) return;
  throw unanswered_request(fmt::format("{} refused to give the clip (HTTP {}).", response.origin, response.status));
}

std::string LtxCloud::embed(const nlohmann::ordered_json& body) {
  const std::string json = body.dump();
  HttpResponse response = exchange(post("/v1/prompt-embedding", json, kUsualPatience), kLargestEmbeddings);
  if (!is_whole_success(response)) throw failure(response);
  return std::move(response.text);
}

// The response's text is the whole body.
HttpResponse LtxCloud::exchange(HttpRequest request, std::size_t most_bytes) {
  std::string body;
  request.receive = [&](const HttpResponse& response, std::string_view bytes) {
    if (body.append(bytes).size() > most_bytes) throw misunderstood(response);
  };
  HttpResponse response = http_.send(std::move(request), bearer_);
  if (response.succeeded()) response.text = std::move(body);
  return response;
}

HttpRequest LtxCloud::post(std::string_view path, std::string_view json, int patience) const {
  // A header with no value is one that libcurl is not to add.
  return {.url = fmt::format("{}{}", bearer_.endpoint, path),
          .headers = {json.empty() ? "Content-Type:" : "Content-Type: application/json", "Expect:"},
          .method = "POST",
          .body = json,
          .patience = patience};
}

// Gives a whole success, or a refusal that will not pass.
HttpResponse LtxCloud::persist(const std::function<HttpResponse()>& attempt) {
  const Stopwatch clock;
  for (int failures = 0;; ++failures) {
    HttpResponse response = attempt();
    const bool passes = may_pass(response) || response.status / 100 == 5;  // A CDN has errors of its own, such as 522.
    if (!passes && response.failure == Failure::none) return response;
    const std::string cause =
        fmt::format("The clip cannot be fetched from {} ({}).", response.origin,
                    response.failure == Failure::none ? fmt::format("HTTP {}", response.status) : response.reason);
    if (!passes || clock.seconds() > kLongestOutage) {
      throw error_of(ErrorCode::download_failed, "", cause, "It has been ordered. Check the network.");
    }
    if (failures == 0) events_.notice(cause + " Trying again.");
    const std::int64_t wait = std::clamp<std::int64_t>(requested_wait(response), 1 << std::min(failures, 4), 60);
    sleep_unless_stopped(std::chrono::seconds(wait), events_.stop);
  }
}

void LtxCloud::check_address(const std::string& url) const {
  if (may_follow({.origin = origin_of(bearer_.endpoint + "/").value_or("")}, url)) return;
  throw error_of(ErrorCode::generation_failed, "", "The LTX cloud gave an address that is not secure.",
                 "Check any proxy on the way.");
}

// The service's words, which may echo what it was sent.
std::string LtxCloud::quoted(std::string text) const {
  const auto hide = [&](std::string_view start, bool to_end_of_word, std::string_view mark) {
    for (std::size_t at = 0; (at = text.find(start, at)) != text.npos; at += mark.size()) {
      text.replace(at, to_end_of_word ? text.find_first_of(" \n\"'", at) - at : start.size(), mark);
    }
  };
  hide(bearer_.key, false, "[key]");
  hide("://", true, "://[address]");
  text = printable(text);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

Error LtxCloud::failure(const HttpResponse& response) const {
  if (response.status == 0 || response.succeeded()) {
    const bool reached = response.failure == Failure::broken;
    return error_of(ErrorCode::download_failed, "",
                    fmt::format("{} the LTX cloud at {} ({}).", reached ? "Lost the connection to" : "Cannot reach",
                                response.origin, response.reason),
                    "No clip was ordered. Check the network, and try again.");
  }
  const std::string complaint = quoted(complaint_in(body_of(response))), id = quoted(response.header("x-request-id"));
  const auto error = [&](ErrorCode code, const char* field, std::string_view what, std::string remedy) {
    return error_of(code, field,
                    fmt::format("The LTX cloud {} (HTTP {}{}{}){}{}.", what, response.status,
                                id.empty() ? "" : ", request ", id, complaint.empty() ? "" : ": ", complaint),
                    std::move(remedy));
  };
  switch (response.status) {
    case 400:
      return error(ErrorCode::invalid_request, "", "refused the request", "Change the request.");
    case 401:
    case 403:
      return error(ErrorCode::unavailable, kCloudKeyField, "refused the key",
                   "Set a valid one with `kinevox keys set ltx`, or in the studio's settings.");
    case 402:
      return error(ErrorCode::unavailable, kCloudCreditField, "wants more credit than the account has",
                   "Add credit, or make the clip on this machine.");
    case 413:
      return error(ErrorCode::too_large, "", "found the request too large", "Use a smaller or a shorter file.");
    case 422:
      return error(ErrorCode::invalid_request, "prompt", "rejected the content", "Change the prompt or the files.");
    case 429:
      return error(ErrorCode::busy, "", "is limiting this account's requests",
                   requested_wait(response) > 0 ? fmt::format("Try again in {} s.", requested_wait(response))
                                                : "Try again later.");
    default:
      return error(ErrorCode::generation_failed, "", "failed", "Try again later.");
  }
}

Error LtxCloud::misunderstood(const HttpResponse& response) const {
  const std::string complaint = quoted(complaint_in(body_of(response))), id = quoted(response.header("x-request-id"));
  return error_of(ErrorCode::generation_failed, "",
                  fmt::format("The LTX cloud's answer{}{} is not what its API promises{}{}.",
                              id.empty() ? "" : " to request ", id, complaint.empty() ? "" : ": ", complaint),
                  "Try again later.");
}

}  // namespace kinevox
