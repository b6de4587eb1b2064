#include "server/native/lines.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <set>

#include "jobs/book/piece_store.h"
#include "request/book_fields.h"
#include "request/captions.h"
#include "request/checks.h"
#include "server/native/job_json.h"
#include "server/native/line_json.h"
#include "server/wire.h"

namespace kinevox::native {
namespace {

using http::In;
using http::kJson;
using http::Request;
using http::Response;

constexpr int kUsualPage = 200;
constexpr int kLargestPage = 1000;

Job job_with_lines(const Request& request, const Queue& queue) {
  Job job = queue.get(request.parameter("id"));
  const auto asked = nlohmann::json::parse(job.request, nullptr, /*allow_exceptions=*/false);
  if (job.kind == "speech" && asked.contains("lines") && asked.at("lines") == true) return job;
  throw Error({.code = ErrorCode::conflict,
               .cause = "The job is not speech that is made line by line.",
               .remedy = "Submit speech with 'lines' set to true."});
}

LineStatus parse_line_status(const std::string& name) {
  const auto* found = std::ranges::find(kLineStatusNames, name);
  if (found != kLineStatusNames.end()) return static_cast<LineStatus>(found - kLineStatusNames.begin());
  throw refusal("status", fmt::format("A line has no status called '{}'.", name),
                fmt::format("Use one of {}.", fmt::join(kLineStatusNames, ", ")));
}

Response list_lines(const Request& request, const Queue& queue, const LineShelf& shelf) {
  Fields fields = fields_of(request.query());
  const LineQuery query{.offset = fields.get<int>("offset").value_or(0),
                        .limit = fields.get<int>("limit").value_or(kUsualPage),
                        .status = fields.word("status", parse_line_status)};
  check_range("offset", std::optional(query.offset), 0, std::numeric_limits<int>::max());
  check_range("limit", std::optional(query.limit), 1, kLargestPage);
  const Job job = job_with_lines(request, queue);
  nlohmann::ordered_json page;
  shelf.view(job, [&](const BookState& state) { page = lines_json(job.id, state, query); });
  return Response::json(page);
}

Response line_audio(const Request& request, const Queue& queue, const LineShelf& shelf) {
  const auto index = Fields::of_text({{"index", request.parameter("index")}}).require<std::uint64_t>("index");
  std::string piece;
  shelf.view(job_with_lines(request, queue), [&](const BookState& state) {
    if (index >= state.lines.size()) {
      throw Error({.code = ErrorCode::not_found,
                   .cause = fmt::format("The job has no line {}.", index),
                   .remedy = "List its lines."});
    }
    piece = state.lines[index].piece;
  });
  if (piece.empty()) {
    throw Error({.code = ErrorCode::conflict, .cause = "The line is not made.", .remedy = "Wait until it is."});
  }
  try {
    return Response::file(PieceStore().folder() / piece, std::string(media_type(AudioFormat::flac)));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) throw;
    throw Error({.code = ErrorCode::not_found,
                 .cause = "The line's piece has left the store.",
                 .remedy = "Play the job's content from the line's start to its end."});
  }
}

Response captions(const Request& request, const Queue& queue, const LineShelf& shelf) {
  const CaptionFormat format = parse_caption_format(request.query("format").value_or("vtt"));
  const CaptionUnit unit = parse_caption_unit(request.query("by").value_or("sentence"));
  const Job job = job_with_lines(request, queue);
  check_content(job);
  std::string text;
  shelf.view(job, [&](const BookState& state) {
    if (state.times.empty()) {
      throw Error({.code = ErrorCode::not_found,
                   .cause = "The record of the job's lines has been deleted.",
                   .remedy = "Submit its request again, which reuses the pieces."});
    }
    text = write_captions(state.book.lines, state.times, format, unit);
  });
  const char* type = format == CaptionFormat::vtt ? "text/vtt; charset=utf-8" : "application/x-subrip; charset=utf-8";
  return Response::text(std::move(text), type);
}

// Each line that is named goes to its next round, so it sounds new even if its words are not.
void add_edits(Fields& body, std::vector<LineEdit>& edits) {
  std::set<int> named;
  for (Fields& line : body.items("lines", kMaxEdits)) {
    const int index = line.require<int>("index");
    if (!named.insert(index).second) {
      throw refusal("lines", fmt::format("Line {} is named twice.", index), "Give each line once.");
    }
    const auto earlier = std::ranges::find(edits, index, &LineEdit::index);
    LineEdit& edit = earlier != edits.end() ? *earlier : edits.emplace_back(LineEdit{.index = index});
    if (std::optional<std::string> text = line.get<std::string>("text")) edit.text = std::move(text);
    ++edit.round;
    line.finish();
  }
  body.finish();
  if (named.empty()) throw refusal("lines", "No line is named.", "Give the index of each line to remake.");
  if (edits.size() > kMaxEdits) {
    throw refusal("lines", fmt::format("A job has at most {} edits.", kMaxEdits), "Edit the text itself.");
  }
}

Response remake(const Request& request, const Services& services) {
  nlohmann::json body = request.json();
  const auto idempotency = idempotency_of(request, nlohmann::json::array({request.parameter("id"), body}));
  if (auto known = idempotency ? services.queue.replay(*idempotency) : std::nullopt) {
    return accepted({.job = *std::move(known), .replayed = true});
  }
  Inputs inputs(services);
  Fields earlier(nlohmann::json::parse(services.queue.unabridged(job_with_lines(request, services.queue)).request));
  BookRequest book = read_book_request(earlier, inputs.finder());
  Fields fields(std::move(body));
  add_edits(fields, book.edits);
  services.queue.check_room();
  try {
    PreparedJob prepared = prepare_job(services, book, inputs, request.stop());
    prepared.job.idempotency = idempotency;
    return accepted(services.queue.submit(prepared.job));
  } catch (const Error& error) {
    if (error.details().field != "edits") throw;
    throw blame("lines", error);
  }
}

}  // namespace

void add_line_routes(http::Routes& routes, const Services& services, const LineShelf& shelf) {
  add_line_schemas(routes);
  const Queue& queue = services.queue;
  const http::Parameter id{"id", In::path, "The job's id."};
  const http::Answer absent{404, "There is no such job."};
  const http::Answer no_lines{409, "The job is not made line by line."};

  routes.add(
      {.method = "GET",
       .path = "/v1/jobs/{id}/lines",
       .id = "listJobLines",
       .summary = "List the lines of a job of speech, while it runs or after",
       .parameters = {id,
                      {"offset", In::query, "How many to skip.", R"({"type": "integer", "minimum": 0, "default": 0})"},
                      {"limit", In::query, "The most lines on a page.",
                       fmt::format(R"({{"type": "integer", "minimum": 1, "maximum": {}, "default": {}}})", kLargestPage,
                                   kUsualPage)},
                      {"status", In::query, "Only the lines in this state.", "LineStatus"}},
       .responses = {{200, "A page.", {{kJson, "LineList"}}}, absent, no_lines}},
      [&queue, &shelf](const Request& request) { return list_lines(request, queue, shelf); });

  routes.add({.method = "GET",
              .path = "/v1/jobs/{id}/lines/{index}/audio",
              .id = "getJobLineAudio",
              .summary = "Hear one line",
              .parameters = {id,
                             {"index", In::path, "The line's, from 0.", R"({"type": "integer", "minimum": 0})"},
                             {"Range", In::header, "One range of bytes."}},
              .responses = {{200, "Its piece, at the model's own speed and loudness.", {{"audio/flac"}}},
                            {206, "A part of it.", {{"audio/flac"}}},
                            {404, "There is no such job or line, or the piece has left the store."},
                            {409, "The line is not made, or the job has no lines."}}},
             [&queue, &shelf](const Request& request) { return line_audio(request, queue, shelf); });

  routes.add({.method = "GET",
              .path = "/v1/jobs/{id}/captions",
              .id = "getJobCaptions",
              .summary = "Download the captions of a job of speech",
              .parameters = {id,
                             {"format", In::query, "Of the file.", R"({"enum": ["vtt", "srt"], "default": "vtt"})"},
                             {"by", In::query, "What each caption shows.",
                              R"({"enum": ["sentence", "word"], "default": "sentence"})"}},
              .responses = {{200, "The author's words, timed.", {{"text/vtt"}, {"application/x-subrip"}}},
                            absent,
                            {409, "The job has not succeeded, or is not made line by line."}}},
             [&queue, &shelf](const Request& request) { return captions(request, queue, shelf); });

  routes.add({.method = "POST",
              .path = "/v1/jobs/{id}/remake",
              .id = "remakeJobLines",
              .summary = "Queue the job again, with other words or other takes of some lines",
              .description = "The new job has the same lines, and finds the pieces of the others in the store.",
              .parameters = {id, idempotency_parameter()},
              .body = {{kJson, "RemakeRequest"}},
              .responses = {{202, "The new job.", {{kJson, "Job"}}},
                            {200, "The job that this Idempotency-Key made.", {{kJson, "Job"}}},
                            {400, "A line is wrong, or an upload that the job read has been deleted."},
                            absent,
                            no_lines,
                            {429, "The queue is full. Retry-After says when to try again."}}},
             [&services](const Request& request) { return remake(request, services); });
}

}  // namespace kinevox::native
