// Who may ask. Without a key, the danger is a web page in the user's own browser: Host stops one whose name has been
// pointed at this machine, and Origin and Sec-Fetch-Site stop one that just sends requests here.
#pragma once

#include <string>
#include <vector>

#include "server/http/head.h"
#include "server/http/routes.h"
#include "server/http/settings.h"

namespace kinevox::http {

// Refuses a key or a token that a header cannot carry.
void check_secret(const std::string& secret, const std::string& field);

// In a time that tells nothing of either.
bool same_secret(const std::string& given, const std::string& key);

class Access {
 public:
  // Refuses a key, a host or an origin that no request could match. `settings` must outlive it.
  explicit Access(const Settings& settings);

  // Checks Host and Origin, and gives the headers of CORS that every answer to this request must have.
  Fields admit(const Head& head) const;

  // The answer, if an admitted request is a browser's question about another.
  std::optional<Response> preflight(const Head& head) const;

  void authorise(const Head& head, const Operation& operation) const;

 private:
  bool allows_host(const std::string& name) const;
  bool shares_with(const std::string& origin) const;

  const Settings& settings_;
  bool faces_network_;
  std::vector<std::string> hosts_;
  std::vector<std::string> origins_;
};

}  // namespace kinevox::http
