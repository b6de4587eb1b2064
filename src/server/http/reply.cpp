#include "server/http/reply.h"

#include <Poco/DateTimeFormat.h>
#include <Poco/DateTimeFormatter.h>
#include <Poco/Net/HTTPResponse.h>
#include <fmt/core.h>

#include <utility>

#include "server/http/body.h"
#include "server/http/connection.h"
#include "server/http/head.h"
#include "server/http/syntax.h"

namespace kinevox::http {
namespace {

bool fits_a_header(unsigned char c) { return c >= ' ' && c < 0x7f; }

std::string header_lines(const Fields& headers) {
  std::string lines;
  for (const auto& [name, value] : headers) lines += name + ": " + percent_encode(value, fits_a_header) + "\r\n";
  return lines;
}

std::string first_lines(int status) {
  using Poco::Net::HTTPResponse;
  return fmt::format("HTTP/1.1 {} {}\r\nDate: {}\r\n", status,
                     HTTPResponse::getReasonForStatus(static_cast<HTTPResponse::HTTPStatus>(status)),
                     Poco::DateTimeFormatter::format(Poco::Timestamp(), Poco::DateTimeFormat::HTTP_FORMAT));
}

}  // namespace

void Reply::add_header(std::string name, std::string value) { headers_.push_back({std::move(name), std::move(value)}); }

void Reply::begin(int status, const Fields& headers, std::optional<std::int64_t> length) {
  const bool upgrades = status == 101;
  const bool has_body = !upgrades && status != 204 && status != 304;
  status_ = status;
  chunked_ = has_body && !length && !request_.http_1_0;
  keep_alive_ = !upgrades && request_.keep_alive && body_.finished();

  unsent_head_ = first_lines(status) + header_lines(headers_) + header_lines(headers);
  if (has_body && length) unsent_head_ += fmt::format("Content-Length: {}\r\n", *length);
  if (chunked_) unsent_head_ += "Transfer-Encoding: chunked\r\n";
  if (!keep_alive_) unsent_head_ += upgrades ? "Connection: Upgrade\r\n" : "Connection: close\r\n";
  unsent_head_ += "\r\n";
}

void Reply::write(std::string_view bytes) {
  const std::string head = std::exchange(unsent_head_, "");
  if (bytes.empty() || !wants_body()) {
    connection_.write({head});
  } else if (chunked_) {
    connection_.write({head, fmt::format("{:x}\r\n", bytes.size()), bytes, "\r\n"});
  } else {
    connection_.write({head, bytes});
  }
}

void Reply::end() { connection_.write({std::exchange(unsent_head_, ""), chunked_ && wants_body() ? "0\r\n\r\n" : ""}); }

void Reply::send(int status, const Fields& headers, std::string_view body) {
  begin(status, headers, body.size());
  write(body);
}

bool Reply::wants_body() const { return request_.method != "HEAD"; }

std::stop_token Reply::stop() const { return connection_.stop(); }

}  // namespace kinevox::http
