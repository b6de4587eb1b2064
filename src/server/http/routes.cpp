#include "server/http/routes.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "server/http/failure.h"
#include "server/http/syntax.h"

namespace kinevox::http {
namespace {

struct Segment {
  std::string_view text;  // A parameter's name, or what the segment must be.
  bool is_parameter = false;
  bool spans = false;
};

std::vector<Segment> parse_pattern(std::string_view path) {
  std::vector<Segment> pattern;
  take_until(path, '/');
  do {
    const std::string_view text = take_until(path, '/');
    if (text.starts_with('{')) {
      pattern.push_back({text.substr(1, text.find_first_of("*}") - 1), true, text.ends_with("*}")});
    } else {
      pattern.push_back({text});
    }
  } while (!path.empty());
  return pattern;
}

std::optional<Fields> match(const std::vector<Segment>& pattern, const std::vector<std::string>& segments) {
  if (segments.size() < pattern.size()) return std::nullopt;
  Fields parameters;
  auto next = segments.begin();
  for (const Segment& expected : pattern) {
    if (!expected.is_parameter) {
      if (*next++ != expected.text) return std::nullopt;
      continue;
    }
    std::string value;
    for (const auto end = next + 1 + (expected.spans ? segments.size() - pattern.size() : 0); next != end; ++next) {
      if (next->empty()) return std::nullopt;
      value.append(value.empty() ? "" : "/").append(*next);
    }
    parameters.push_back({std::string(expected.text), std::move(value)});
  }
  return next == segments.end() ? std::optional(parameters) : std::nullopt;
}

void check(const Operation& operation) {
  const auto refuse = [&](std::string_view problem) {
    throw std::logic_error(fmt::format("The route {} {} {}.", operation.method, operation.path, problem));
  };
  if (operation.id.empty() || operation.summary.empty() || operation.responses.empty()) {
    refuse("lacks an id, a summary or a response");
  }
  std::multiset<std::string_view> used, declared;
  int spanning = 0;
  for (const Segment& segment : parse_pattern(operation.path)) {
    if (segment.is_parameter) used.insert(segment.text);
    if (segment.spans && ++spanning > 1) refuse("has two parameters that span segments");
  }
  for (const Parameter& parameter : operation.parameters) {
    if (parameter.in == In::path) declared.insert(parameter.name);
  }
  if (used != declared) refuse("does not declare exactly its path's parameters");
}

StatusError no_route(const std::string& method, const std::vector<std::string>& segments,
                     const std::set<std::string>& methods) {
  std::string path, allowed;
  for (const std::string& segment : segments) path.append("/").append(segment);
  for (const std::string& other : methods) allowed.append(allowed.empty() ? "" : ", ").append(other);
  if (methods.empty()) {
    return {404,
            "unknown_url",
            {.code = ErrorCode::not_found,
             .cause = fmt::format("There is no route {}.", excerpt(path)),
             .remedy = "/openapi.json lists the routes. An OpenAI client's base URL ends with /v1."}};
  }
  return {405,
          "method_not_allowed",
          {.code = ErrorCode::invalid_request,
           .cause = fmt::format("{} does not take {}.", excerpt(path), excerpt(method)),
           .remedy = fmt::format("It takes {}.", allowed)},
          {{"Allow", allowed}}};
}

}  // namespace

void Routes::add(Operation operation, Handler handler) {
  check(operation);
  for (const auto& [other, _] : endpoints_) {
    if (other.id == operation.id || (other.method == operation.method && other.path == operation.path)) {
      throw std::logic_error(fmt::format("The route {} repeats {}.", operation.id, other.id));
    }
  }
  endpoints_.push_back({std::move(operation), std::move(handler)});
}

void Routes::add_schema(const std::string& name, std::string schema) {
  if (name == "Error" || !schemas_.emplace(name, std::move(schema)).second) {
    throw std::logic_error(fmt::format("The schema {} is there already.", name));
  }
}

Routes::Match Routes::find(const std::string& method, const std::vector<std::string>& segments) const {
  const Endpoint* best = nullptr;
  Fields best_parameters;
  std::ptrdiff_t best_fixed = -1;
  std::set<std::string> methods;
  for (const Endpoint& endpoint : endpoints_) {
    const std::vector<Segment> pattern = parse_pattern(endpoint.operation.path);
    std::optional<Fields> parameters = match(pattern, segments);
    if (!parameters) continue;
    const std::string& offered = endpoint.operation.method;
    methods.insert(offered);
    if (offered == "GET") methods.insert("HEAD");
    const std::ptrdiff_t fixed = std::ssize(pattern) - std::ssize(*parameters);
    if (offered != (method == "HEAD" ? "GET" : method) || fixed <= best_fixed) continue;
    best = &endpoint;
    best_parameters = std::move(*parameters);
    best_fixed = fixed;
  }
  if (best == nullptr) throw no_route(method, segments, methods);
  return {*best, std::move(best_parameters)};
}

}  // namespace kinevox::http
