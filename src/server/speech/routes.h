// Speech for a client that is listening: OpenAI's API, the routes of groxaxo's VibeVoice server, and text that comes
// piece by piece. None of it is a job, so nothing is queued or kept.
#pragma once

#include <memory>

#include "server/http/routes.h"
#include "server/services.h"
#include "server/speech/slots.h"

namespace kinevox::speech {

void add_http_routes(http::Routes& routes, const Services& services, const std::shared_ptr<Slots>& slots);
void add_stream_route(http::Routes& routes, const Services& services, const std::shared_ptr<Slots>& slots);
void add_conversation_route(http::Routes& routes, const Services& services, const std::shared_ptr<Slots>& slots);
void add_listing_routes(http::Routes& routes, const Services& services);

inline void add_routes(http::Routes& routes, const Services& services) {
  const auto slots = std::make_shared<Slots>(services.settings.speech.max_concurrent_requests);
  for (const auto add : {add_http_routes, add_stream_route, add_conversation_route}) add(routes, services, slots);
  add_listing_routes(routes, services);
}

}  // namespace kinevox::speech
