#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "server/http/client.h"
#include "server/http/failure.h"
#include "support/scratch.h"

namespace kinevox::http {
namespace {

using namespace std::string_literals;
using nlohmann::json;
using testing::HasSubstr;

const std::string kChunked = "Transfer-Encoding: chunked\r\n";
const std::string kForm = "Content-Type: multipart/form-data; boundary=\"cut\"\r\n";
const std::string kPairs = "Content-Type: application/x-www-form-urlencoded\r\n";

std::string repeat(const std::string& text, std::size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

std::string part(const std::string& parameters, const std::string& content) {
  return "--cut\r\nContent-Disposition: form-data; " + parameters + "\r\n\r\n" + content + "\r\n";
}

// Answers with the JSON that it got, or with a form as text.
Response show_body(const Request& request) {
  if (!request.has_form()) return Response::json(request.json());
  const Form form = request.form();
  std::string text;
  for (const Field& field : form.fields) text += field.name + "=" + field.value + ";";
  for (const FormFile& file : form.files) {
    text += file.name + "@" + file.filename + "=" + read_file(file.content.path()) + ";";
  }
  return Response::text(text);
}

struct HttpRequests : testing::Test, TestServer {
  HttpRequests() { add("POST /show", show_body); }

  Received send(const std::string& bytes) {
    Client client = connect();
    client.send(bytes);
    return client.response();
  }
};

TEST_F(HttpRequests, AFixedSegmentWinsAndParametersAreDecoded) {
  add("GET /m/{name*}", [](const Request& request) { return Response::text("get " + request.parameter("name")); });
  add("GET /m/{name*}/files", [](const Request& request) { return Response::text("in " + request.parameter("name")); });
  add("GET /m/all", [](const Request&) { return Response::text("all"); });
  EXPECT_EQ(ask("GET /m/all").body, "all");
  EXPECT_EQ(ask("GET /m/org/a+b%20%C3%A9").body, "get org/a+b é");
  EXPECT_EQ(ask("GET /m/org%2Fmodel/files").body, "in org/model");
  for (const std::string path : {"/", "/m", "/m/", "/m/a//b", "/health/x"}) EXPECT_EQ(ask("GET " + path).status, 404);
  for (const std::string path : {"/m/%", "/m/%00", "/m/%FF"}) EXPECT_EQ(ask("GET " + path).status, 400);
  Received wrong = ask("DELETE /m/all");
  EXPECT_EQ(wrong.status, 405);
  EXPECT_EQ(wrong.headers["allow"], "GET, HEAD");
}

TEST_F(HttpRequests, AQueryHasOnlyDeclaredNamesOnceEach) {
  Operation list = operation("GET /list");
  list.parameters = {{"after"}};
  routes.add(list, [](const Request& request) { return Response::text(request.query("after").value_or("none")); });
  EXPECT_EQ(ask("GET /list").body, "none");
  EXPECT_EQ(ask("GET /list?after=a+b%2B=c?d+e&").body, "a b+=c?d e");
  EXPECT_THAT(ask("GET /list?aftr=1").body, HasSubstr("It has after."));
  EXPECT_THAT(ask("GET /list?after=1&after=2").body, HasSubstr("more than once"));
}

TEST_F(HttpRequests, HeadersStayTextInBothDirections) {
  add("GET /h", [](const Request& request) {
    return Response::text(*request.header("X-Note")).with_header("X-Note", "a\r\nb: é").with_filename("\"é\".wav");
  });
  Received got = ask("GET /h", "x-NOTE:  =?utf-8?B?YQ==?= \r\nX-Note: two\r\n");
  EXPECT_EQ(got.body, "=?utf-8?B?YQ==?=, two");
  EXPECT_EQ(got.headers["x-note"], "a%0D%0Ab: %C3%A9");
  EXPECT_EQ(got.headers["content-disposition"], "attachment; filename=\"____.wav\"; filename*=UTF-8''%22%C3%A9%22.wav");
}

TEST_F(HttpRequests, OneConnectionServesPipelinedRequestsInOrder) {
  Client client = connect();
  client.request("POST /echo", "", "one").request("HEAD /health").request("GET /none").request("POST /echo", kChunked);
  client.send("2;x=y\r\ntw\r\n1\r\no\r\n0\r\nTrailer: z\r\n\r\n\r\n");
  client.request("GET /health", "Connection: close\r\n");
  EXPECT_EQ(client.response().body, "one");
  EXPECT_EQ(client.head().headers["content-length"], "2");
  EXPECT_EQ(client.response().status, 404);
  EXPECT_EQ(client.response().body, "two");
  EXPECT_EQ(client.response().body, "ok");
  EXPECT_EQ(client.rest(), "");
}

TEST_F(HttpRequests, AnUnreadBodyIsNeverTakenForARequest) {
  Client client = connect();
  client.request("GET /health", "", "GET /none HTTP/1.1\r\nHost: localhost\r\n\r\n");
  EXPECT_EQ(client.response().headers["connection"], "close");
  EXPECT_EQ(client.rest(), "");
}

TEST_F(HttpRequests, MalformedHeadsAndFramingAreRefused) {
  const std::string post = "POST /echo HTTP/1.1\r\nHost: localhost\r\n";
  for (const std::string& bytes :
       {"\x16\x03\x01"s, "hello\n\n"s, "GET /a b HTTP/1.1\r\n\r\n"s, "PRI * HTTP/2.0\r\n\r\n"s,
        "GET /health HTTP/1.1\r\n\r\n"s, post + "Host: localhost\r\n\r\n", post + "A : b\r\n\r\n",
        post + "A: b\r\n c\r\n\r\n", post + "A: b\rc\r\n\r\n", post + "Content-Length: -1\r\n\r\n",
        post + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", post + kChunked + "Content-Length: 0\r\n\r\n",
        post + "Transfer-Encoding: gzip\r\n\r\n", post + kChunked + "\r\nzz\r\n", post + kChunked + "\r\n1\r\nab\r\n",
        post + kChunked + "\r\n0\r\n" + repeat("A: b\r\n", 2000), post + repeat("A: b\r\n", 200) + "\r\n"}) {
    EXPECT_EQ(send(bytes).status, 400) << bytes.substr(0, 100);
  }
  EXPECT_EQ(send("GET /" + repeat("a", 70'000)).status, 414);
  EXPECT_EQ(send(post + "A: " + repeat("a", 70'000)).status, 431);
  EXPECT_EQ(ask("POST /echo", "Content-Encoding: gzip\r\n", "x").status, 415);
}

TEST_F(HttpRequests, ABodyIsInvitedOnlyIfItFits) {
  Client client = connect();
  EXPECT_EQ(client.request("POST /echo", "Expect: 100-continue\r\nContent-Length: 2\r\n").head().status, 100);
  client.send("hi");
  EXPECT_EQ(client.response().body, "hi");
  EXPECT_EQ(ask("POST /echo", "Expect: 100-continue\r\nContent-Length: 1048577\r\n").status, 413);
  EXPECT_EQ(ask("POST /echo", "Content-Length: 99999999999999999999999\r\n").status, 413);
  client.request("POST /echo", kChunked).send("1\r\na\r\nffffffffffffffffff\r\n");
  EXPECT_EQ(client.response().status, 413);
  EXPECT_EQ(ask("POST /echo", "", std::string(kDefaultBodyBytes, 'a')).body.size(), kDefaultBodyBytes);
}

TEST_F(HttpRequests, AClientThatSendsTooMuchBeforeReadingStillHearsWhy) {
  EXPECT_THAT(ask("POST /echo", "", std::string(30 << 20, 'a')).body, HasSubstr("larger than the 1 MiB"));
}

TEST_F(HttpRequests, JsonIsReadUpToItsLimits) {
  const std::string deepest = repeat("[", kMaxJsonDepth) + R"("[{:,\\\"[")" + repeat("]", kMaxJsonDepth);
  EXPECT_EQ(ask("POST /show", "", deepest).body, deepest);
  EXPECT_EQ(ask("POST /show", kPairs, R"( {"a": {"a": 1}})").body, R"({"a":{"a":1}})");
  EXPECT_EQ(ask("POST /show", "", "[" + repeat("0,", kMaxJsonValues - 2) + "0]").status, 200);
  EXPECT_EQ(ask("POST /show", "", "[" + repeat("0,", kMaxJsonValues - 1) + "0]").status, 413);
  for (const std::string& body :
       {""s, "{"s, "{}x"s, "{}\0x"s, "1e999"s, "\"\xff\""s, R"("\ud800")"s, R"([{"a": 1, "a": 2}])"s}) {
    EXPECT_EQ(ask("POST /show", "", body).status, 400) << body;
  }
  Client client = connect();
  client.request("POST /show", "Content-Length: 1000000\r\n").send(repeat("[", kMaxJsonDepth + 1));
  EXPECT_THAT(client.response().body, HasSubstr("more than 32 deep"));
}

TEST_F(HttpRequests, AFormIsTheSameHoweverItsBytesArrive) {
  const std::string sound = "\r\n--cu\0\xff\r\n-"s;
  const std::string form = "preamble\r\n" + part("name=a", "é\r\n") + part(R"(name="f"; filename="x;y.wav")", sound) +
                           part("name=a", "") + part(R"(name="none"; filename="")", "") + "--cut--\r\n";
  const std::string expected = "a=é\r\n;a=;f@x;y.wav=" + sound + ";";
  Client client = connect();
  EXPECT_EQ(client.request("POST /show", kForm, form).response().body, expected);
  client.request("POST /show", kForm + kChunked);
  for (const char c : form) client.send("1\r\n"s + c + "\r\n");
  client.send("0\r\n\r\n");
  EXPECT_EQ(client.response().body, expected);
  EXPECT_EQ(ask("POST /show", kPairs, "a=1+2&b&%C3%A9=%26").body, "a=1 2;b=;é=&;");
}

TEST_F(HttpRequests, BadFormsAreRefusedAndLeaveNoFiles) {
  const ScratchFolder spool;
  settings.spool_folder = spool.path();
  const std::string file = part("name=f; filename=f", "x");
  for (const std::string& form :
       {file, "--cut"s, "--cutx\r\n\r\n"s, part("x=y", "") + "--cut--", part("name=a", "\xff") + "--cut--",
        repeat(file, kMaxFormFiles + 1) + "--cut--", repeat(part("name=a", ""), kMaxFormFields + 1) + "--cut--"}) {
    EXPECT_EQ(ask("POST /show", kForm, form).status, 400) << form.substr(0, 100);
  }
  EXPECT_EQ(ask("POST /show", kForm, repeat(file, kMaxFormFiles) + "--cut--").status, 200);
  EXPECT_EQ(ask("POST /show", "Content-Type: multipart/form-data\r\n", file).status, 400);
  EXPECT_TRUE(std::filesystem::is_empty(spool.path()));
}

TEST_F(HttpRequests, DamagedBodiesNeverGiveAServerError) {
  const std::string form = part("name=\"a\"", "b") + part(R"(name="f"; filename="f")", "x") + "--cut--";
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (const auto& [headers, sound] : {std::pair{kForm, form}, {kPairs, "a=%41&b"}, {"", R"({"a": [1, "\u00e9"]})"}}) {
    for (int i = 0; i < 300; ++i) {
      std::string body = sound;
      body[random() % body.size()] = i % 2 == 0 ? random() : sound[random() % sound.size()];
      body.erase(random() % body.size(), random() % 3);
      ASSERT_THAT(ask("POST /show", headers, body).status, testing::AnyOf(200, 400)) << body;
    }
  }
}

TEST_F(HttpRequests, ErrorsHaveOpenAisShapeAndAFittingStatus) {
  add("GET /{code}/{field}", [](const Request& request) -> Response {
    const std::string field = request.parameter("field") == "-" ? "" : request.parameter("field");
    throw Error({parse_error_code(request.parameter("code")), field, "Cause \xff.", "Remedy."});
  });
  add("GET /bug", [](const Request&) -> Response { throw std::logic_error("bug"); });
  EXPECT_EQ(ask("GET /invalid_request/size").body, R"({"error":{"message":"Cause �. Remedy.",)"
                                                   R"("type":"invalid_request_error","param":"size",)"
                                                   R"("code":"invalid_request"}})");
  const std::map<std::string, int> statuses = {
      {"model_not_found/-", 404},  {"not_found/-", 404},         {"cancelled/-", 409},     {"too_large/-", 413},
      {"unavailable/device", 422}, {"bad_model/model", 422},     {"unavailable/-", 503},   {"disk_full/-", 507},
      {"download_failed/-", 502},  {"generation_failed/-", 500}, {"out_of_memory/-", 503}, {"bug", 500}};
  for (const auto& [path, status] : statuses) EXPECT_EQ(ask("GET /" + path).status, status) << path;
  EXPECT_EQ(ask("GET /conflict/-").headers["x-should-retry"], "false");
  Received busy = ask("GET /busy/-");
  EXPECT_EQ(busy.status, 429);
  EXPECT_GT(std::stoi(busy.headers["retry-after"]), 0);
  EXPECT_THAT(busy.body, HasSubstr(R"("param":null)"));
}

TEST_F(HttpRequests, WhatIsReportedHoldsNoneOfTheClientsText) {
  add("GET /jobs/{id}", [](const Request&) -> Response { throw StatusError(410, "gone", {}); });
  Received got = ask("GET /jobs/private");
  Served record = served.take();
  EXPECT_EQ(std::tie(record.id, record.method, record.route, record.status, record.error),
            std::tuple(got.headers["x-request-id"], "GET", "/jobs/{id}", 410, "gone"));
  ask("PRIVATE /private");
  record = served.take();
  EXPECT_EQ(std::tie(record.method, record.route, record.status), std::tuple("OTHER", "", 404));
}

TEST_F(HttpRequests, TheDocumentDescribesEachRoute) {
  Operation make = operation("POST /m/{name*}");
  make.body = {{kJson, "Thing"}};
  make.responses = {{201, "Made.", {{"audio/wav"}}}, {409, "Taken."}};
  routes.add(make, show_body);
  routes.add_schema("Thing", R"({"type": "object"})");
  routes.add_openapi("Title", "1.2");
  json document = json::parse(ask("GET /openapi.json").body);
  EXPECT_EQ(document["info"], json({{"title", "Title"}, {"version", "1.2"}}));
  EXPECT_EQ(document["paths"].size(), 5);
  EXPECT_EQ(document["paths"]["/health"]["get"]["security"], json::array());
  json& post = document["paths"]["/m/{name}"]["post"];
  EXPECT_EQ(post["parameters"][0]["required"], true);
  EXPECT_EQ(post["requestBody"]["content"][kJson]["schema"]["$ref"], "#/components/schemas/Thing");
  EXPECT_EQ(post["responses"]["201"]["content"]["audio/wav"], json::object());
  EXPECT_EQ(post["responses"]["409"]["content"][kJson]["schema"]["$ref"], "#/components/schemas/Error");
  EXPECT_EQ(post["responses"]["default"]["content"], post["responses"]["409"]["content"]);
}

TEST_F(HttpRequests, ARouteThatIsNotFullyDescribedCannotBeAdded) {
  EXPECT_THROW(add("POST /show", show_body), std::logic_error);
  Operation bare = operation("GET /a/{id}");
  bare.parameters.clear();
  EXPECT_THROW(routes.add(bare, show_body), std::logic_error);
  EXPECT_THROW(routes.add({.method = "GET", .path = "/b"}, show_body), std::logic_error);
}

}  // namespace
}  // namespace kinevox::http
