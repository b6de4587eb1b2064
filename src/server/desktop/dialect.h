// The API of LTX Desktop's backend, over our queue. docs/ltx-desktop.md lists its operations.
#pragma once

#include <memory>

#include "server/http/routes.h"
#include "server/services.h"

namespace kinevox::desktop {

// Unlike the other dialects it has a state of its own, so it must outlive its routes, and the queue must outlive it.
class Dialect {
 public:
  // Goes on following the generation that the last server left. The settings must have `desktop`.
  explicit Dialect(const Services& services);
  ~Dialect();

  // Call it after add_openapi(). Its /health stands in the place of ours.
  void add_routes(http::Routes& routes) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace kinevox::desktop
