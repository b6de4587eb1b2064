#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <thread>

#include "server/http/client.h"
#include "support/scratch.h"

namespace kinevox::http {
namespace {

using testing::HasSubstr;
using testing::Not;

struct HttpAccess : testing::Test, TestServer {
  HttpAccess() {
    Operation speak = operation("GET /speak");
    speak.starts_work = true;
    routes.add(speak, [](const Request& request) { return Response::text(std::to_string(request.query().size())); });
  }

  int status(const std::string& headers) { return ask("GET /speak", headers + "\r\n").status; }
};

TEST_F(HttpAccess, OnlyNamesThatNoStrangerControlsAreAnswered) {
  settings.allowed_hosts = {"Box.test"};
  for (const std::string host : {"LOCALHOST:1", "localhost.", "app.localhost", "127.0.0.1:1", "[::1]", "box.test:1"}) {
    EXPECT_EQ(status("Host: " + host), 200) << host;
  }
  for (const std::string host : {"other.test", "localhost.other.test", "127.0.0.1.other.test", "[other]"}) {
    EXPECT_EQ(status("Host: " + host), 403) << host;
  }
  for (const std::string host : {"", "a@localhost", "localhost:x"}) EXPECT_EQ(status("Host: " + host), 400) << host;
}

TEST_F(HttpAccess, OtherSitesAreRefusedAndGetNoCors) {
  EXPECT_EQ(status("Origin: http://localhost"), 200);
  for (const std::string origin : {"http://localhost:81", "http://other.test", "null"}) {
    const Received got = ask("OPTIONS /speak", "Origin: " + origin + "\r\nAccess-Control-Request-Method: GET\r\n");
    EXPECT_EQ(got.code(), "origin_not_allowed") << origin;
    EXPECT_FALSE(got.headers.contains("access-control-allow-origin"));
  }
  EXPECT_EQ(status("Sec-Fetch-Site: none"), 200);
  EXPECT_EQ(status("Sec-Fetch-Site: same-site"), 403);
  EXPECT_EQ(ask("GET /health", "Sec-Fetch-Site: cross-site\r\n").status, 200);
}

TEST_F(HttpAccess, AnAllowedOriginGetsCorsOnPreflightsAndErrorsToo) {
  settings.allowed_origins = {"http://app.test:5173"};
  settings.api_key = "secret";
  const std::string origin = "Origin: http://app.test:5173\r\n";
  Received asked = ask("OPTIONS /echo", origin + "Access-Control-Request-Method: POST\r\n" +
                                            "Access-Control-Request-Headers: authorization\r\n");
  EXPECT_EQ(asked.status, 204);
  EXPECT_EQ(asked.headers["access-control-allow-headers"], "authorization");
  Received refused = ask("POST /echo", origin);
  EXPECT_EQ(refused.status, 401);
  EXPECT_EQ(refused.headers["access-control-allow-origin"], "http://app.test:5173");
  EXPECT_EQ(status("Origin: http://app.test"), 403);
}

TEST_F(HttpAccess, AKeyIsNeededButForOpenRoutesAndIsNeverEchoed) {
  settings.api_key = "secret";
  EXPECT_EQ(ask("GET /health").status, 200);
  EXPECT_EQ(status("Authorization: bearer secret\r\nHost: any.test"), 200);
  EXPECT_EQ(ask("GET /speak?api_key=secret").body, "0");
  EXPECT_EQ(ask("POST /echo?api_key=secret").status, 401);
  for (const std::string wrong : {"Bearer secre", "Bearer secrets", "Bearer", "Basic secret"}) {
    const Received got = ask("GET /speak", "Authorization: " + wrong + "\r\n");
    EXPECT_EQ(got.code(), "invalid_api_key");
    EXPECT_THAT(got.body, Not(HasSubstr("secre")));
  }
}

TEST(HttpSettings, ThoseThatCannotWorkAreRefused) {
  const auto refusal = [](const Settings& settings, ErrorCode code = ErrorCode::invalid_request) {
    return error_from(code, [&] { const Listener listener(settings, {}); });
  };
  EXPECT_THAT(refusal({.host = "0.0.0.0", .port = 0}), HasSubstr("no API key"));
  EXPECT_THAT(refusal({.host = "::", .port = 0}), HasSubstr("no API key"));
  EXPECT_THAT(refusal({.host = "", .port = 0}), HasSubstr("neither an address"));
  EXPECT_THAT(refusal({.port = 65536}), HasSubstr("no port 65536"));
  EXPECT_THAT(refusal({.port = 0, .api_key = "a b"}), Not(HasSubstr("a b")));
  EXPECT_THAT(refusal({.port = 0, .allowed_hosts = {"a.test:80"}}), HasSubstr("not a host's name"));
  EXPECT_THAT(refusal({.port = 0, .allowed_origins = {"http://a.test/"}}), HasSubstr("not an origin"));
  const Listener first({.host = "localhost", .port = 0}, {});
  EXPECT_EQ(first.url(), "http://127.0.0.1:" + std::to_string(first.port()));
  EXPECT_THAT(refusal({.port = first.port()}, ErrorCode::io), HasSubstr("Stop the program"));
}

struct HttpCrowds : testing::Test {
  HttpCrowds() {
    server.add("GET /wait", [this](const Request& request) -> Response {
      entered.put(true);
      wait_for_stop(request.stop());
      throw Error({.code = ErrorCode::cancelled});
    });
    server.add("POST /upload", [this](const Request& request) {
      entered.put(true);
      return Response::text(std::to_string(request.file().size()));
    });
    server.add("GET /flood", [this](const Request&) {
      entered.put(true);
      return Response::stream("audio/pcm", [](Stream& stream) {
        while (true) stream.write(std::string(1 << 16, 'a'));
      });
    });
  }

  // A client whose request has reached its route.
  Client hold(const std::string& line, const std::string& headers = "") {
    Client client = server.connect();
    client.request(line, headers);
    entered.take();
    return client;
  }

  bool gets_a_place() {
    for (int tries = 0; tries < 600; ++tries) {
      if (server.ask("POST /echo").status == 200) return true;
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    return false;
  }

  Mailbox<bool> entered;
  TestServer server;
};

TEST_F(HttpCrowds, AClientThatLeavesStopsItsRequest) {
  hold("GET /wait");
  Served record = server.served.take();
  EXPECT_EQ(std::tie(record.status, record.error), std::tuple(499, "cancelled"));
  hold("POST /upload", "Content-Length: 5\r\n");
  EXPECT_EQ(server.served.take().status, 499);
  hold("GET /flood");
  EXPECT_EQ(server.served.take().error, "cancelled");
}

TEST_F(HttpCrowds, StoppingEndsEveryRequestAndTellsThoseWhoCanHear) {
  Client waiting = hold("GET /wait"), uploading = hold("POST /upload", "Content-Length: 5\r\n");
  const Client deaf = hold("GET /flood");
  Client idle = server.connect();
  idle.request("GET /health").response();
  server.stop();
  EXPECT_THAT(waiting.response().body, HasSubstr("The server is stopping."));
  EXPECT_EQ(uploading.response().status, 503);
  EXPECT_EQ(idle.rest(), "");
}

TEST_F(HttpCrowds, SlowHeadsBodiesAndReadersRunOutOfTime) {
  server.settings.read_seconds = server.settings.write_seconds = 1;
  const Client deaf = hold("GET /flood");
  Client silent = server.connect(), partial = server.connect();
  partial.send("GET /health HTT");
  Client trickling = hold("POST /upload", "Content-Length: 100000\r\n");
  const std::jthread trickle([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(20))) trickling.send("a");
  });
  EXPECT_EQ(trickling.response().status, 408);
  EXPECT_EQ(silent.rest(), "");
  EXPECT_EQ(partial.rest(), "");
  EXPECT_THAT((std::vector{server.served.take().error, server.served.take().error}),
              testing::UnorderedElementsAre("cancelled", "request_timeout"));
}

TEST_F(HttpCrowds, IdleConnectionsMakeWayOldestFirst) {
  server.settings.max_connections = 8;
  const Client waiting = hold("GET /wait");
  std::vector<Client> idle;
  while (idle.size() < 40) idle.push_back(server.connect());
  EXPECT_EQ(server.ask("POST /echo", "", "hi").body, "hi");
  EXPECT_EQ(server.served.take().route, "/echo");
  EXPECT_EQ(idle.front().rest(), "");
  EXPECT_EQ(idle.back().request("GET /health").response().body, "ok");
}

TEST_F(HttpCrowds, AFullServerSaysSoAndStillAnswersOpenRoutes) {
  server.settings.max_connections = 4;
  const Client first = hold("GET /wait");
  std::optional<Client> second = hold("GET /wait");
  EXPECT_EQ(server.ask("POST /echo").status, 429);
  EXPECT_EQ(server.ask("GET /health").body, "ok");
  second.reset();
  EXPECT_TRUE(gets_a_place());
}

TEST_F(HttpCrowds, EventStreamsLeavePlacesForOtherRequests) {
  server.settings.max_connections = 32;
  server.add("GET /follow", [](const Request& request) {
    return Response::events([&](EventStream& events) {
      events.open();
      wait_for_stop(request.stop());
    });
  });
  std::vector<Client> followers;
  while (followers.emplace_back(server.connect()).request("GET /follow").head().status == 200) continue;
  EXPECT_EQ(followers.size(), 13);
  EXPECT_EQ(server.ask("POST /echo").status, 200);
  followers.erase(followers.begin());
  while (server.served.take().error != "cancelled") continue;
  EXPECT_EQ(server.connect().request("GET /follow").head().status, 200);
}

TEST_F(HttpCrowds, StalledUploadsAndReadersLoseTheirPlacesInAFullServer) {
  server.settings.max_connections = 4;
  const Client waiting = hold("GET /wait");
  Client uploading = hold("POST /upload", "Content-Length: 5\r\n");
  EXPECT_TRUE(gets_a_place());
  EXPECT_EQ(uploading.rest(), "");
  Client deaf = server.connect();
  while (deaf.request("GET /flood").head().status == 429) deaf = server.connect();
  EXPECT_TRUE(gets_a_place());
}

TEST_F(HttpCrowds, WithNoDescriptorLeftAnIdleConnectionMakesWay) {
  Client idle = server.connect();
  idle.request("GET /health").response();
  rlimit before{};
  ::getrlimit(RLIMIT_NOFILE, &before);
  const rlimit few{.rlim_cur = 64, .rlim_max = before.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &few);
  std::vector<Descriptor> hoard;
  while (hoard.emplace_back(::open("/dev/null", O_RDONLY))) continue;
  hoard.erase(hoard.begin());  // For the client's end.
  Client late = server.connect();
  EXPECT_EQ(idle.rest(), "");
  ::setrlimit(RLIMIT_NOFILE, &before);
  EXPECT_EQ(late.request("GET /health").response().body, "ok");
}

TEST_F(HttpCrowds, ConcurrentClientsAreNeverMixed) {
  std::vector<std::jthread> threads;
  for (char name = 'a'; name < 'i'; ++name) {
    threads.emplace_back([name, client = server.connect()]() mutable {
      for (int size = 1; size < 200'000; size *= 2) {
        const std::string body(size, name);
        EXPECT_TRUE(client.request("POST /echo", "", body).response().body == body);
      }
    });
  }
}

}  // namespace
}  // namespace kinevox::http
