// What the wire forms of all requests share.
#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "request/fields.h"
#include "request/speech.h"

namespace kinevox {

template <class Request>
void read_common_fields(Fields& fields, Request& request) {
  fields.refuse("output", "A server writes to no path that a request names.", "Fetch the job's content instead.");
  fields.refuse("json", "A server always answers in JSON.", "Leave 'json' out.");
  request.model = fields.word("model");
  request.seed = fields.get<std::uint64_t>("seed").value_or(random_seed());
  request.device = parse_device(fields.word("device").value_or("auto"));
  request.engine = fields.word("engine").value_or(request.engine);
}

template <class Request>
nlohmann::ordered_json common_fields(std::string_view kind, const Request& request) {
  nlohmann::ordered_json fields = {{"kind", kind}};
  if (request.model) fields["model"] = *request.model;
  fields["seed"] = request.seed;
  fields["device"] = request.device ? to_string(*request.device) : "auto";
  fields["engine"] = request.engine;
  return fields;
}

// The `aspect` and `size` of a clip or an image.
template <class Request>
void write_shape(const Request& request, nlohmann::ordered_json& fields) {
  if (request.aspect) fields["aspect"] = fmt::format("{}:{}", request.aspect->numerator, request.aspect->denominator);
  if (request.size) fields["size"] = fmt::format("{}x{}", request.size->width, request.size->height);
}

// The path of the upload that `field` names. Whatever is wrong with the upload is that field's fault.
inline std::filesystem::path find_upload(const char* field, const std::string& id, const PathOfUpload& path_of) {
  try {
    return path_of(id);
  } catch (const Error& error) {
    throw blame(field, error);
  }
}

// The same for a field that holds one id, if it is there.
inline std::optional<std::filesystem::path> read_upload(Fields& fields, const char* field,
                                                        const PathOfUpload& path_of) {
  return fields.word(field, [&](const std::string& id) { return find_upload(field, id, path_of); });
}

}  // namespace kinevox
