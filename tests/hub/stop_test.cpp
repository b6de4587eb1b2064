// A download is stopped wherever it waits. Each wait here would otherwise last for minutes or for ever.
#include <arpa/inet.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <future>

#include "hub/cache.h"
#include "hub/download.h"
#include "hub/hash.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

class StoppedDownload : public testing::Test {
 protected:
  void SetUp() override {
    ::setenv("no_proxy", "*", /*overwrite=*/1);
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    ASSERT_EQ(::bind(server_.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
    ASSERT_EQ(::listen(server_.get(), 1), 0);
    ASSERT_EQ(::getsockname(server_.get(), reinterpret_cast<sockaddr*>(&address), &size), 0);
    file_.url = fmt::format("http://127.0.0.1:{}/file", ntohs(address.sin_port));
  }

  // Starts a download that must end as cancelled.
  std::future<void> start() {
    return std::async(std::launch::async, [this] {
      HttpClient http(settings_, events_);
      error_from(ErrorCode::cancelled, [&] { download(http, events_, "model", {file_}, {}); });
    });
  }

  // Takes the request, sends `bytes` and keeps the connection open.
  void answer(std::string_view bytes) {
    client_ = Descriptor(::accept(server_.get(), nullptr, nullptr));
    std::array<char, 4096> request{};
    ASSERT_GT(::read(client_.get(), request.data(), request.size()), 0);
    write_all(client_.get(), bytes, "the client");
  }

  ScratchFolder scratch_;
  Descriptor server_{::socket(AF_INET, SOCK_STREAM, 0)}, client_;
  HubSettings settings_{.cache = scratch_.path(), .download_timeout = 100'000};
  std::stop_source source_;
  HubEvents events_{.stop = source_.get_token()};
  RemoteFile file_{
      .repository = "a/b", .commit = std::string(40, 'c'), .path = "f", .etag = std::string(64, 'e'), .size = 9};
  RepositoryCache cache_{scratch_.path(), "a/b"};
};

TEST_F(StoppedDownload, WhileNothingArrivesKeepsWhatDid) {
  std::promise<void> arrived;
  events_.progress = [&](const DownloadProgress& progress) {
    if (progress.received == 4) arrived.set_value();
  };
  std::future<void> done = start();
  answer("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\npart");
  arrived.get_future().wait();
  source_.request_stop();
  done.get();
  EXPECT_EQ(read_file(cache_.partial(file_.etag, file_.path)), "part");
}

TEST_F(StoppedDownload, BetweenRetries) {
  events_.notice = [&](const std::string&) { source_.request_stop(); };
  std::future<void> done = start();
  answer("HTTP/1.1 429 Busy\r\nRetry-After: 300\r\nContent-Length: 0\r\n\r\n");
  EXPECT_EQ(done.wait_for(std::chrono::minutes(2)), std::future_status::ready);
}

TEST_F(StoppedDownload, BehindAnotherThreadsLock) {
  const Descriptor lock = cache_.lock(file_.etag, [] {});
  events_.notice = [&](const std::string& text) {
    EXPECT_THAT(text, testing::HasSubstr("Waiting for"));
    source_.request_stop();
  };
  start().get();
}

TEST_F(StoppedDownload, WhileAFileIsHashed) {
  source_.request_stop();
  error_from(ErrorCode::cancelled, [&] { file_matches(scratch_.write("f", "bytes"), file_.etag, events_.stop); });
}

}  // namespace
}  // namespace kinevox
