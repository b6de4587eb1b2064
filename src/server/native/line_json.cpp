#include "server/native/line_json.h"

#include <fmt/core.h>

#include <algorithm>

#include "request/reports.h"
#include "server/wire.h"

namespace kinevox::native {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kLine = R"({
  "index": {"type": "integer"},
  "status": {"$ref": "#/components/schemas/LineStatus"},
  "text": {"type": "string", "description": "The author's words."},
  "spoken": {"type": "string", "description": "What the model is given."},
  "speaker": {"type": ["string", "null"]},
  "voice": {"type": ["string", "null"]},
  "heard": {"type": ["string", "null"]},
  "problem": {"type": ["string", "null"], "description": "Of a flagged line, for a person."},
  "takes": {"type": "integer"},
  "reused": {"type": "boolean", "description": "Its piece was in the store."},
  "edited": {"type": "boolean"},
  "duration": {"type": ["number", "null"], "description": "Of its piece."},
  "start": {"type": ["number", "null"], "description": "In the job's content, once that is joined."},
  "end": {"type": ["number", "null"]},
  "audio": {"type": ["string", "null"], "description": "The URL of its piece."}})";

constexpr const char* kLineList = R"({
  "object": {"const": "list"},
  "total": {"type": "integer", "description": "Of the lines that match. 0 until the job has read its text."},
  "has_more": {"type": "boolean"},
  "title": {"type": ["string", "null"]},
  "counts": {"type": "object", "description": "Of all lines, by status.", "additionalProperties": {"type": "integer"}},
  "chapters": {"type": "array", "items": {"type": "object", "required": ["title", "first_line", "start"], "properties": {
    "title": {"type": "string"}, "first_line": {"type": "integer"}, "start": {"type": ["number", "null"]}}}},
  "data": {"type": "array", "items": {"$ref": "#/components/schemas/Line"}}})";

constexpr const char* kRemakeRequest = R"({
  "type": "object", "required": ["lines"], "additionalProperties": false, "properties": {
    "lines": {"type": "array", "minItems": 1, "maxItems": 10000, "items": {
      "type": "object", "required": ["index"], "additionalProperties": false, "properties": {
        "index": {"type": "integer", "minimum": 0},
        "text": {"type": "string", "minLength": 1, "maxLength": 1000,
                 "description": "New words. Without them, the line gets other takes."}}}}}})";

Json unless_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json time_of(const BookState& state, std::size_t index, double TimedLine::*edge) {
  return state.times.empty() ? Json() : Json(to_millisecond(state.times.at(index).*edge));
}

Json line_json(const std::string& job_id, const BookState& state, std::size_t index) {
  const BookLine& line = state.book.lines[index];
  const LineState& made = state.lines[index];
  return {{"index", index},
          {"status", to_string(made.status)},
          {"text", line.text},
          {"spoken", line.spoken},
          {"speaker", unless_empty(line.speaker)},
          {"voice", unless_empty(made.voice)},
          {"heard", unless_empty(made.heard)},
          {"problem", unless_empty(made.problem)},
          {"takes", made.takes},
          {"reused", made.reused},
          {"edited", made.edited},
          {"duration", made.is_made() ? Json(to_millisecond(made.duration)) : Json()},
          {"start", time_of(state, index, &TimedLine::start)},
          {"end", time_of(state, index, &TimedLine::end)},
          {"audio", made.is_made() ? Json(fmt::format("/v1/jobs/{}/lines/{}/audio", job_id, index)) : Json()}};
}

}  // namespace

Json lines_json(const std::string& job_id, const BookState& state, const LineQuery& query) {
  std::array<int, kLineStatusNames.size()> tally{};
  Json data = Json::array();
  int total = 0;
  for (std::size_t index = 0; index < state.lines.size(); ++index) {
    const LineStatus status = state.lines[index].status;
    ++tally.at(static_cast<std::size_t>(status));
    if (query.status.value_or(status) != status) continue;
    if (total++ >= query.offset && std::ssize(data) < query.limit) data.push_back(line_json(job_id, state, index));
  }
  Json counts;
  for (std::size_t i = 0; i < tally.size(); ++i) counts[std::string(kLineStatusNames[i])] = tally[i];
  Json chapters = Json::array();
  for (const auto& [title, first_line] : state.book.chapters) {
    chapters.push_back(
        {{"title", title}, {"first_line", first_line}, {"start", time_of(state, first_line, &TimedLine::start)}});
  }
  return {{"object", "list"},
          {"total", total},
          {"has_more", query.offset + std::ssize(data) < total},
          {"title", unless_empty(state.book.title)},
          {"counts", std::move(counts)},
          {"chapters", std::move(chapters)},
          {"data", std::move(data)}};
}

void add_line_schemas(http::Routes& routes) {
  routes.add_schema("LineStatus", Json{{"enum", kLineStatusNames}}.dump());
  routes.add_schema("Line", record_schema(kLine));
  routes.add_schema("LineList", record_schema(kLineList));
  routes.add_schema("RemakeRequest", kRemakeRequest);
}

}  // namespace kinevox::native
