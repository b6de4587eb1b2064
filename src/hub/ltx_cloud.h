// The LTX cloud's API. The key goes only to its own origin, and no message holds the key or a signed address.
//
// It never repeats a POST. To keep a paid one from being made again after a crash is the caller's part.
#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "base/error.h"
#include "hub/http.h"

namespace kinevox {

// Refuses to go on without a key, or with an endpoint to which one may not go. It makes no request.
Bearer cloud_access(const HubSettings& settings);

// The failure of a paid request whose fate is unknown.
Error unanswered_request(std::string_view what_happened);

class LtxCloud {
 public:
  // Where a clip goes. `begin` comes before its first byte, and again if it has to be fetched anew.
  struct Sink {
    std::function<void()> begin;
    std::function<void(std::string_view)> append;
  };

  // With neither of these, the clip itself was the answer.
  struct Ticket {
    std::string id;   // To wait for.
    std::string url;  // To download. It is signed.
  };

  LtxCloud(const HubSettings& settings, HubEvents events);

  // Gives what a request calls the file.
  std::string upload(std::string_view content);

  // The one call that costs money. `path` is such as "/v1/text-to-video".
  Ticket order(std::string_view path, const nlohmann::ordered_json& body, const Sink& sink);

  // These two outlast a network or a server that fails for a while, and then throw `download_failed`. Any other code
  // means that the clip is not to be had. The first gives the URL for the second.
  std::string wait_for(std::string_view path, const std::string& id);
  void download(const std::string& url, const Sink& sink);

  // A pickle.
  std::string embed(const nlohmann::ordered_json& body);

 private:
  HttpResponse exchange(HttpRequest request, std::size_t most_bytes);
  HttpRequest post(std::string_view path, std::string_view json, int patience) const;
  HttpResponse persist(const std::function<HttpResponse()>& attempt);
  void check_address(const std::string& url) const;

  std::string quoted(std::string text) const;
  Error failure(const HttpResponse& response) const;
  Error misunderstood(const HttpResponse& response) const;

  Bearer bearer_;
  HubEvents events_;
  HttpClient http_;
};

}  // namespace kinevox
