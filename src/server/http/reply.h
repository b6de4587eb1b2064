// One response on the wire: its head, and its body with a length or in chunks.
#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "server/http/fields.h"

namespace kinevox::http {

class Body;
class Connection;
struct Head;

class Reply {
 public:
  Reply(Connection& connection, const Head& request, const Body& body)
      : connection_(connection), request_(request), body_(body) {}

  // One that goes with whatever the response turns out to be.
  void add_header(std::string name, std::string value);

  // The head goes out with the next write, in one packet. With no length, the body is chunked.
  void begin(int status, const Fields& headers, std::optional<std::int64_t> length);
  void write(std::string_view bytes);
  void end();

  void send(int status, const Fields& headers, std::string_view body);  // The whole of it.

  int status() const { return status_; }  // 0 until it has begun.
  bool wants_body() const;                // False for HEAD.
  bool keeps_alive() const { return keep_alive_; }
  std::stop_token stop() const;

 private:
  Connection& connection_;
  const Head& request_;
  const Body& body_;
  Fields headers_;
  std::string unsent_head_;
  int status_ = 0;
  bool chunked_ = false;
  bool keep_alive_ = false;
};

}  // namespace kinevox::http
