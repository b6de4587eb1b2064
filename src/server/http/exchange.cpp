#include "server/http/exchange.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>

#include "base/stopwatch.h"
#include "server/http/body.h"
#include "server/http/failure.h"
#include "server/http/frame.h"
#include "server/http/reply.h"
#include "server/http/send_file.h"
#include "server/http/syntax.h"

namespace kinevox::http {
namespace {

constexpr int kClientLeft = 499;
constexpr std::array<std::string_view, 7> kUsualMethods = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"};

std::string new_request_id() {
  static std::atomic<std::uint64_t> next = std::uint64_t{std::random_device()()} << 32;
  return fmt::format("req_{:016x}", next++);
}

void check_query(const Fields& query, const Operation& operation) {
  for (const auto& [name, _] : query) {
    std::string known;
    bool declared = false;
    for (const Parameter& parameter : operation.parameters) {
      if (parameter.in != In::query) continue;
      known.append(known.empty() ? "" : ", ").append(parameter.name);
      declared |= parameter.name == name;
    }
    if (!declared) {
      throw bad_request(fmt::format("This route has no query parameter '{}'.", excerpt(name)),
                        known.empty() ? "Leave it out." : fmt::format("It has {}.", known), excerpt(name));
    }
    if (std::ranges::count(query, name, &Field::name) > 1) {
      throw bad_request(fmt::format("The query has '{}' more than once.", name), "Give it once.", name);
    }
  }
}

CloseCode close_code(const StatusError& error) {
  if (error.code() == ErrorCode::busy) return CloseCode::try_again_later;
  return error.status() < 500 ? CloseCode::policy_violation : CloseCode::internal_error;
}

Error too_many(std::string_view what) {
  return Error({.code = ErrorCode::busy,
                .cause = fmt::format("The server has as many {} open as it can.", what),
                .remedy = "Try again shortly, and close streams that are no longer needed."});
}

// Counts an event stream or a WebSocket. These may idle for ever, so some places are kept from them.
class Follower {
 public:
  explicit Follower(const Site& site) : count_(site.followers) {
    if (++count_ <= site.settings.max_connections * 3 / 8) return;
    --count_;
    throw too_many("event streams and WebSockets");
  }
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  ~Follower() { --count_; }

 private:
  std::atomic<int>& count_;
};

class Exchange {
 public:
  Exchange(Connection& connection, const Site& site) : connection_(connection), site_(site) {
    reply_.add_header("x-request-id", served_.id);
    reply_.add_header("X-Content-Type-Options", "nosniff");
  }

  Ending run(bool full) {
    Ending ending = Ending::close;
    try {
      ending = answer(full);
    } catch (const std::exception& exception) {  // Not even an error can be sent.
      if (served_.error.empty()) served_.error = as_status_error(exception).name();
    }
    served_.status = reply_.status() != 0 ? reply_.status() : kClientLeft;
    served_.seconds = stopwatch_.seconds();
    site_.settings.served(served_);
    return ending;
  }

 private:
  Ending answer(bool full) {
    try {
      send(route(full));
    } catch (const std::exception& exception) {
      const StatusError error = as_status_error(exception);
      served_.error = error.name();
      if (reply_.status() != 0) {
        if (!head_.http_1_0) return Ending::linger;  // The client misses the last chunk, or the declared length.
        connection_.reset_on_close();
        return Ending::close;
      }
      const bool cancelled = error.code() == ErrorCode::cancelled;
      if (cancelled && connection_.server_is_stopping()) {
        send_failure(Error({.code = ErrorCode::unavailable,
                            .cause = "The server is stopping.",
                            .remedy = "Send the request again when it is back."}));
      } else if (!cancelled || !connection_.stop().stop_requested()) {
        send_failure(error);
      }
    }
    return reply_.keeps_alive() ? Ending::keep_alive : Ending::linger;
  }

  Response route(bool full) {
    head_ = parse_head(connection_.read_some(head_size(connection_.buffered())));
    if (std::ranges::count(kUsualMethods, head_.method) > 0) served_.method = head_.method;
    for (const auto& [name, value] : site_.access.admit(head_)) reply_.add_header(name, value);
    if (std::optional<Response> answer = site_.access.preflight(head_)) return std::move(*answer);

    Routes::Match match = site_.routes.find(head_.method, head_.segments);
    operation_ = &match.endpoint.operation;
    served_.route = operation_->path;
    site_.access.authorise(head_, *operation_);
    if (full && !operation_->open) throw too_many("requests");
    if (!operation_->open) check_query(head_.query, *operation_);  // Monitors add a query to get past caches.
    body_.limit(operation_->max_body_bytes);
    request_.emplace(Request::Parts{served_.id, head_, body_, std::move(match.parameters), connection_.stop(),
                                    site_.settings.spool_folder});
    return match.endpoint.handler(*request_);
  }

  void send_failure(const std::exception& exception) {
    const auto& of_dialect = site_.settings.failure;
    const std::optional<Response> own = of_dialect ? of_dialect(head_.segments, exception) : std::nullopt;
    if (own) return send(*own);
    send(failure_response(exception));
  }

  void send(const Response& response) {
    std::visit([&](const auto& content) { send(response, content); }, response.content);
  }

  void send(const Response& response, const std::string& text) { reply_.send(response.status, response.headers, text); }

  void send(const Response& response, const Response::File& file) {
    send_file(file.file, response.headers, head_, reply_);
  }

  void send(const Response& response, const Response::Streamer& write) {
    Stream stream(reply_, response.status, response.headers);
    if (reply_.wants_body()) write(stream);
    if (reply_.status() == 0) stream.write("");
    end_stream();
  }

  void send(const Response& response, const Response::EventStreamer& write) {
    const Follower follower(site_);
    std::optional<EventStream> events(std::in_place, reply_, response.headers, site_.settings.keep_alive_seconds);
    try {
      if (reply_.wants_body()) write(*events);
      if (reply_.status() == 0) events->open();
    } catch (const std::exception& exception) {
      if (reply_.status() != 0) events->send({.data = failure_message(exception)});
      throw;
    }
    events.reset();  // No comment may follow the last chunk.
    end_stream();
  }

  // A route may return because its stop token fired, and what it has sent is then not the whole.
  void end_stream() {
    if (connection_.stop().stop_requested()) throw connection_lost();
    reply_.end();
  }

  void send(const Response& response, const Response::Conversation& talk) {
    Fields headers = accept_handshake(head_);
    const Follower follower(site_);
    headers.insert(headers.end(), response.headers.begin(), response.headers.end());
    reply_.send(101, headers, "");
    WebSocket socket(connection_, operation_->max_body_bytes, site_.settings.keep_alive_seconds);
    try {
      talk(socket);
    } catch (const std::exception& exception) {
      const StatusError error = as_status_error(exception);
      served_.error = error.name();
      if (!connection_.server_is_stopping() && !connection_.stop().stop_requested()) {
        socket.send_text(failure_message(error));
        socket.close(close_code(error), error.details().cause);
      }
    }
    if (connection_.server_is_stopping()) socket.close(CloseCode::going_away);
  }

  Connection& connection_;
  const Site& site_;
  Stopwatch stopwatch_;
  Served served_{.id = new_request_id(), .method = "OTHER"};
  Head head_;
  Body body_{connection_, head_};
  Reply reply_{connection_, head_, body_};
  const Operation* operation_ = nullptr;
  std::optional<Request> request_;
};

}  // namespace

Ending exchange(Connection& connection, const Site& site, bool full) noexcept {
  try {
    return Exchange(connection, site).run(full);
  } catch (const std::exception&) {
    return Ending::close;  // Memory ran out, or `served` threw.
  }
}

}  // namespace kinevox::http
