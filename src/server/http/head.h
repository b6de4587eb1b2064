// A request's line and headers. Poco's reader is not used: it rewrites values that look like mail's encoded words, and
// lets through framing that a proxy might read otherwise.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/http/fields.h"

namespace kinevox::http {

inline constexpr std::size_t kMaxHeadBytes = 64 << 10;

struct Head {
  std::optional<std::string> header(std::string_view lower_case_name) const;
  bool has_body() const { return chunked || content_length > 0; }

  std::string method;
  std::vector<std::string> segments;  // Of the path, decoded.
  Fields query;
  std::optional<std::string> query_key;  // A GET's api_key, kept out of the query so that no route echoes it.
  Fields headers;
  bool http_1_0 = false;
  bool keep_alive = false;
  bool chunked = false;
  std::int64_t content_length = 0;
};

// How much of `bytes` to give parse_head(): a whole head, or enough to refuse. 0 if more must come. The first `seen`
// bytes are known to be too few.
std::size_t head_size(std::string_view bytes, std::size_t seen = 0);

Head parse_head(std::string_view text);

}  // namespace kinevox::http
