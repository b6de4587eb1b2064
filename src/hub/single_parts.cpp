#include "hub/single_parts.h"

#include <fmt/core.h>

#include "base/wording.h"
#include "hub/fetch.h"

namespace kinevox {

VideoPart official_part(const std::string& name) {
  std::vector parts = {sole_part(kControlRepository), sole_part(kDepthRepository), sole_part(kImageRepository)};
  for (const LtxVersion version : {LtxVersion::v2_3, LtxVersion::v2_5}) {
    for (const VideoPart& part : video_parts({version})) parts.push_back(part);
    parts.push_back(text_encoders({version}).front());
  }
  for (const VideoPart& part : parts) {
    if (part.name() == name) return part;
  }
  throw Error({.code = ErrorCode::model_not_found,
               .cause = fmt::format("No model has a part called '{}'.", printable(name)),
               .remedy = "Pull a whole model from `kinevox list`."});
}

PullResult pull_parts(const HubSettings& settings, const HubEvents& events, const std::string& name,
                      const std::vector<std::string>& parts) {
  LocatedVideo located;
  for (const std::string& part : parts) located.parts.push_back(locate_shared(settings, events, official_part(part)));
  Fetch fetch(settings, events, /*verify=*/false);
  const LocatedVideo whole = fetch.complete(name, std::move(located));
  return {.name = name,
          .bytes = fetch.bytes(),
          .downloaded_bytes = fetch.result().received,
          .repaired = fetch.result().repaired,
          .in_place = whole.of_other_programs()};
}

bool may_fetch(const HubSettings& settings, const VideoPart& part) {
  const HubEvents events;
  HttpClient http(settings, events);
  const HttpResponse response = http.head(http.on_hub(fmt::format("{}/resolve/main/{}", part.repository, part.file)));
  return response.succeeded() || response.redirects();
}

}  // namespace kinevox
