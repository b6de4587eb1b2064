// The routes as an OpenAPI 3.1 document.
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "server/http/routes.h"
#include "server/http/syntax.h"

namespace kinevox::http {
namespace {

using Json = nlohmann::ordered_json;
using Schemas = std::map<std::string, std::string>;

constexpr const char* kErrorSchema = R"({
  "type": "object", "required": ["error"],
  "properties": {"error": {
    "type": "object", "required": ["message", "type", "param", "code"],
    "properties": {
      "message": {"type": "string", "description": "The cause and the remedy, for people."},
      "type": {"type": "string", "enum": ["invalid_request_error", "rate_limit_error", "server_error"]},
      "param": {"type": ["string", "null"], "description": "The request's field at fault."},
      "code": {"type": "string", "description": "The kind of failure, for programs."}}}}})";

// The empty requirement is for a server that has no key.
constexpr const char* kSecurity = R"([{"apiKey": []}, {}])";
constexpr const char* kSecuritySchemes = R"({"apiKey": {
  "type": "http", "scheme": "bearer",
  "description": "Needed if the server was given a key. A GET may send it as the query's api_key instead."}})";

Json describe_schema(const std::string& schema, const Schemas& schemas) {
  if (!is_token(schema)) return Json::parse(schema);
  if (!schemas.contains(schema)) throw std::logic_error("No schema is named " + schema);
  return {{"$ref", "#/components/schemas/" + schema}};
}

Json describe_content(const std::vector<Content>& contents, const Schemas& schemas) {
  Json described;
  for (const auto& [media_type, schema] : contents) {
    described[media_type] = Json::object();
    if (!schema.empty()) described[media_type]["schema"] = describe_schema(schema, schemas);
  }
  return described;
}

Json describe_answer(Answer answer, const Schemas& schemas) {
  if (answer.status >= 400 && answer.content.empty()) answer.content = {{kJson, "Error"}};
  Json described = {{"description", answer.description}};
  if (!answer.content.empty()) described["content"] = describe_content(answer.content, schemas);
  return described;
}

Json describe_parameter(const Parameter& parameter, const Schemas& schemas) {
  return {{"name", parameter.name},
          {"in", parameter.in == In::path ? "path" : (parameter.in == In::query ? "query" : "header")},
          {"description", parameter.description},
          {"required", parameter.required || parameter.in == In::path},
          {"schema", describe_schema(parameter.schema, schemas)}};
}

Json describe_operation(const Operation& operation, const Schemas& schemas) {
  Json described = {{"operationId", operation.id}, {"summary", operation.summary}};
  if (!operation.description.empty()) described["description"] = operation.description;
  if (operation.open) described["security"] = Json::array();
  for (const Parameter& parameter : operation.parameters) {
    described["parameters"].push_back(describe_parameter(parameter, schemas));
  }
  if (!operation.body.empty()) {
    described["requestBody"] = {{"description", "At most " + describe_bytes(operation.max_body_bytes) + "."},
                                {"required", !operation.body_optional},
                                {"content", describe_content(operation.body, schemas)}};
  }
  for (const Answer& answer : operation.responses) {
    described["responses"][std::to_string(answer.status)] = describe_answer(answer, schemas);
  }
  described["responses"]["default"] = describe_answer({500, "The request failed."}, schemas);
  return described;
}

Json describe(const Json& info, const std::vector<Operation>& operations, const Schemas& schemas) {
  Json document = {{"openapi", "3.1.0"}, {"info", info}, {"security", Json::parse(kSecurity)}};
  for (const Operation& operation : operations) {
    std::string path = operation.path;
    std::erase(path, '*');
    document["paths"][path][lower_case(operation.method)] = describe_operation(operation, schemas);
  }
  for (const auto& [name, schema] : schemas) document["components"]["schemas"][name] = Json::parse(schema);
  document["components"]["securitySchemes"] = Json::parse(kSecuritySchemes);
  return document;
}

}  // namespace

void Routes::add_openapi(std::string title, std::string version) {
  const Operation own{.method = "GET",
                      .path = "/openapi.json",
                      .id = "getOpenApi",
                      .summary = "Describe the API",
                      .responses = {{200, "This document.", {{kJson, R"({"type": "object"})"}}}},
                      .open = true};
  std::vector<Operation> operations;
  operations.reserve(endpoints_.size() + 1);
  for (const Endpoint& endpoint : endpoints_) operations.push_back(endpoint.operation);
  operations.push_back(own);
  Schemas schemas = schemas_;
  schemas["Error"] = kErrorSchema;
  add(own,
      [info = Json{{"title", std::move(title)}, {"version", std::move(version)}}, operations = std::move(operations),
       schemas = std::move(schemas)](const Request&) { return Response::json(describe(info, operations, schemas)); });
}

}  // namespace kinevox::http
