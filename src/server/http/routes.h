// The table of routes. Each is declared once, with its OpenAPI operation, so none can exist undocumented:
//
//   routes.add({.method = "GET", .path = "/v1/jobs/{id}", .id = "getJob", .summary = "Show a job",
//               .parameters = {{"id", In::path, "The job's id."}},
//               .responses = {{200, "The job.", {{kJson, "Job"}}}}},
//              [&jobs](const Request& request) { return get_job(request, jobs); });
//
// A schema is JSON text, or the name of one given to add_schema(). Schemas are parsed only for /openapi.json.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "server/http/request.h"
#include "server/http/response.h"

namespace kinevox::http {

inline constexpr const char* kJson = "application/json";
inline constexpr const char* kMultipart = "multipart/form-data";
inline constexpr const char* kUrlEncoded = "application/x-www-form-urlencoded";
inline constexpr const char* kEventStream = "text/event-stream";

inline constexpr std::int64_t kDefaultBodyBytes = std::int64_t{1} << 20;

enum class In { path, query, header };

struct Parameter {
  std::string name;
  In in = In::query;
  std::string description;
  std::string schema = R"({"type": "string"})";
  bool required = false;  // For the document only. A path's always is.
};

struct Content {
  std::string media_type;
  std::string schema;  // Empty for plain bytes.
};

struct Answer {
  int status = 200;
  std::string description;
  std::vector<Content> content;  // From 400 on, the error body if left empty.
};

struct Operation {
  std::string method;  // A GET route also serves HEAD, for which a stream's function is not run.
  std::string path;    // {name} is one segment. {name*} is one or more, as in org/model; a path may have one such.
  std::string id;      // operationId.
  std::string summary;
  std::string description;
  std::vector<Parameter> parameters;  // All of the path's and the query's: a query that has others is refused.
  std::vector<Content> body;
  bool body_optional = false;
  std::int64_t max_body_bytes = kDefaultBodyBytes;  // Also the limit on a WebSocket's messages.
  std::vector<Answer> responses;                    // Every operation also gets a default one, the error body.
  bool open = false;                                // Needs no API key, and is served however busy the server is.
  bool starts_work = false;                         // A GET that a link on another site must not set off.
};

using Handler = std::function<Response(const Request&)>;

struct Endpoint {
  Operation operation;
  Handler handler;
};

class Routes {
 public:
  struct Match {
    const Endpoint& endpoint;
    Fields parameters;
  };

  // Throws std::logic_error for a repeat, or for an operation with no id, summary or response, or whose path has a
  // parameter that it does not declare. Handlers run on many threads at once.
  void add(Operation operation, Handler handler);

  // Other schemas refer to it as {"$ref": "#/components/schemas/NAME"}. "Error" is there already.
  void add_schema(const std::string& name, std::string schema);

  // Adds GET /openapi.json, which describes the routes added so far. So call it last.
  void add_openapi(std::string title, std::string version);

  // For a path's decoded segments. A fixed segment wins over a parameter. Throws a 404 or a 405.
  Match find(const std::string& method, const std::vector<std::string>& segments) const;

 private:
  std::vector<Endpoint> endpoints_;
  std::map<std::string, std::string> schemas_;
};

}  // namespace kinevox::http
