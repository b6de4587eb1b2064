#include <gmock/gmock.h>

#include "server/http/client.h"
#include "support/scratch.h"

namespace kinevox::http {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

struct HttpFiles : testing::Test {
  HttpFiles() {
    folder.write("digits", "0123456789");
    server.add("GET /f/{name}", [this](const Request& request) {
      return Response::file(folder.path() / request.parameter("name"), "video/mp4");
    });
  }

  std::string range(const std::string& value, const std::string& headers = "") {
    Received got = server.ask("GET /f/digits", "Range: " + value + "\r\n" + headers);
    return std::to_string(got.status) + " " + got.headers["content-range"] + " " + (got.status < 400 ? got.body : "");
  }

  ScratchFolder folder;
  TestServer server;
};

TEST_F(HttpFiles, OneRangeIsServedAndOthersGetTheWhole) {
  EXPECT_EQ(range("bytes=2-4"), "206 bytes 2-4/10 234");
  EXPECT_EQ(range("bytes=8-"), "206 bytes 8-9/10 89");
  EXPECT_EQ(range("bytes=-3"), "206 bytes 7-9/10 789");
  EXPECT_EQ(range("bytes=-30"), "206 bytes 0-9/10 0123456789");
  EXPECT_EQ(range("bytes=9-99999999999999999999999"), "206 bytes 9-9/10 9");
  for (const char* value : {"bytes=10-", "bytes=11-12", "bytes=-0"}) EXPECT_EQ(range(value), "416 bytes */10 ");
  for (const char* value : {"bytes=4-2", "bytes=0-1,3-4", "bytes=-", "bytes=3", "lines=1-2"}) {
    EXPECT_EQ(range(value), "200  0123456789") << value;
  }
}

TEST_F(HttpFiles, ATagTellsWhetherTheFileIsTheSame) {
  const std::string tag = server.connect().request("HEAD /f/digits").head().headers["etag"];
  EXPECT_EQ(server.ask("GET /f/digits", "If-None-Match: \"x\", " + tag + "\r\n").status, 304);
  EXPECT_EQ(range("bytes=0-0", "If-Range: " + tag + "\r\n"), "206 bytes 0-0/10 0");
  folder.write("digits", "987");
  EXPECT_EQ(range("bytes=0-0", "If-Range: " + tag + "\r\n"), "200  987");
}

TEST_F(HttpFiles, LargeEmptyAndMissingFilesShareAConnection) {
  std::string large;
  for (int i = 0; large.size() < 20 << 20; ++i) large += std::to_string(i) + std::string(999, ' ');
  folder.write("large", large);
  folder.write("empty", "");
  Client client = server.connect();
  EXPECT_TRUE(client.request("GET /f/large").response().body == large);
  EXPECT_EQ(client.request("HEAD /f/large").head().headers["content-length"], std::to_string(large.size()));
  EXPECT_EQ(client.request("GET /f/empty").response().headers["content-length"], "0");
  const Received missing = client.request("GET /f/missing").response();
  EXPECT_EQ(missing.status, 404);
  EXPECT_THAT(missing.body, testing::Not(HasSubstr(folder.path().string())));
}

// The test says what each route does next: "end", "fail", or anything else to send it.
struct HttpStreams : testing::Test {
  HttpStreams() {
    server.add("GET /audio", [this](const Request&) {
      return Response::stream("audio/pcm", [this](Stream& stream) {
        stream.add_header("X-Device", "cpu");
        follow([&](const std::string& text) { stream.write(text); });
      });
    });
    server.add("GET /events", [this](const Request&) {
      return Response::events([this](EventStream& events) {
        follow([&](const std::string& text) { events.send({.data = text, .name = "step", .id = "1\n2"}); });
      });
    });
  }

  void follow(const std::function<void(const std::string&)>& send) {
    for (std::string step = steps.take(); step != "end"; step = steps.take()) {
      if (step == "fail") throw Error({.code = ErrorCode::generation_failed, .cause = "It broke."});
      send(step);
    }
  }

  Client start(const std::string& line, const std::string& step) {
    Client client = server.connect();
    client.request(line);
    steps.put(step);
    return client;
  }

  Mailbox<std::string> steps;
  TestServer server;
};

TEST_F(HttpStreams, EachWriteArrivesBeforeTheNextIsMade) {
  Client client = start("GET /audio", "one");
  EXPECT_EQ(client.head().headers["x-device"], "cpu");
  EXPECT_EQ(client.chunk(), "one");
  for (const char* step : {"", "two", "end"}) steps.put(step);
  EXPECT_EQ(client.chunk(), "two");
  EXPECT_EQ(client.chunk(), "");
  EXPECT_EQ(client.request("HEAD /audio").head().status, 200);  // Which takes no step.
  EXPECT_EQ(client.request("GET /health").response().body, "ok");
}

TEST_F(HttpStreams, AFailureBeforeTheFirstByteIsAnOrdinaryError) {
  EXPECT_EQ(start("GET /audio", "fail").response().code(), "generation_failed");
  EXPECT_EQ(start("GET /events", "fail").response().status, 500);
}

TEST_F(HttpStreams, ALaterFailureNeverLooksLikeTheEnd) {
  Client client = start("GET /audio", "one");
  steps.put("fail");
  client.head();
  EXPECT_EQ(client.rest(), "3\r\none\r\n");
  const Served record = server.served.take();
  EXPECT_EQ(std::tie(record.status, record.error), std::tuple(200, "generation_failed"));

  for (const std::string last : {"end", "fail"}) {
    Client old = server.connect();
    old.send("GET /audio HTTP/1.0\r\n\r\n");
    steps.put("one");
    old.head();
    steps.put(last);
    EXPECT_EQ(old.rest(), last == "end" ? std::optional("one"s) : std::nullopt);
  }
}

TEST_F(HttpStreams, NorDoesARouteThatReturnsBecauseTheServerStops) {
  server.add("GET /follow", [](const Request& request) {
    return Response::events([&](EventStream& events) {
      events.open();
      wait_for_stop(request.stop());
    });
  });
  Client client = server.connect();
  EXPECT_EQ(client.request("GET /follow").head().headers["content-type"], "text/event-stream");
  server.stop();
  EXPECT_THROW(while (!client.chunk().empty()) continue, std::runtime_error);
}

TEST_F(HttpStreams, EventsKeepTheirLinesFillSilenceAndReportAFailure) {
  server.settings.keep_alive_seconds = 0.02;
  Client client = start("GET /events", "a\r\n\nb\rc");
  client.head();
  EXPECT_EQ(client.chunk(), "event: step\nid: 1%0A2\ndata: a\ndata: \ndata: b\ndata: c\n\n");
  EXPECT_EQ(client.chunk(), ": keep-alive\n\n");
  steps.put("fail");
  const std::string rest = client.rest().value();
  EXPECT_THAT(rest, HasSubstr(R"(data: {"type":"error","error":{"message":"It broke.")"));
  EXPECT_THAT(rest, testing::Not(testing::EndsWith("0\r\n\r\n")));
}

}  // namespace
}  // namespace kinevox::http
