#include "hub/exchange.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <array>
#include <charconv>
#include <exception>
#include <new>
#include <stdexcept>

#include "hub/stop.h"
#include "hub/wording.h"

namespace kinevox {
namespace {

constexpr std::size_t kMostText = 4096;
constexpr long kConnectSeconds = 30;

struct Transfer {
  const HttpRequest& request;
  HttpResponse response;
  bool stopped = false;          // By us, with all that we wanted.
  std::exception_ptr exception;  // Must not unwind through libcurl.
};

std::size_t on_header(char* data, std::size_t /*one*/, std::size_t size, void* state) {
  HttpResponse& response = static_cast<Transfer*>(state)->response;
  const std::string_view line(data, size);
  if (line.starts_with("HTTP/")) {
    response.status = leading_number(line.substr(line.find(' ') + 1)).value_or(0);
    response.headers.clear();
  } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
    response.headers[lower_case(line.substr(0, colon))] = printable(line.substr(colon + 1));
  }
  return size;
}

std::size_t on_body(char* data, std::size_t /*one*/, std::size_t size, void* state) {
  auto& transfer = *static_cast<Transfer*>(state);
  HttpResponse& response = transfer.response;
  try {
    transfer.stopped = response.succeeded() ? !transfer.request.receive : response.text.size() > kMostText;
    if (transfer.stopped) return 0;
    if (response.succeeded()) {
      transfer.request.receive(response, {data, size});
    } else {
      response.text.append(data, size);
    }
    return size;
  } catch (...) {
    transfer.exception = std::current_exception();
    return 0;
  }
}

HttpResponse::Failure classify(CURLcode code) {
  switch (code) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
      return HttpResponse::Failure::unreachable;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return HttpResponse::Failure::certificate;
    default:
      return HttpResponse::Failure::broken;
  }
}

}  // namespace

std::string HttpResponse::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

// The multi handle, which holds the connections, is there because another thread can wake it.
struct Connection::Handles {
  CURLcode perform(const std::stop_token& stop) const {
    const std::stop_callback wake(stop, [this] { curl_multi_wakeup(multi.get()); });
    CURLMcode status = curl_multi_add_handle(multi.get(), easy.get());
    for (int running = 1; status == CURLM_OK && running > 0 && !stop.stop_requested();) {
      status = curl_multi_perform(multi.get(), &running);
      if (status == CURLM_OK && running > 0) status = curl_multi_poll(multi.get(), nullptr, 0, 1000, nullptr);
    }
    int left = 0;
    const CURLMsg* done = curl_multi_info_read(multi.get(), &left);
    const CURLcode code = done != nullptr ? done->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(multi.get(), easy.get());
    return code;
  }

  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi{curl_multi_init(), curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy{curl_easy_init(), curl_easy_cleanup};
};

Connection::Connection(const HubSettings& settings) : settings_(settings) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);  // Not thread-safe in every libcurl.
  if (started != CURLE_OK) throw std::runtime_error("libcurl could not start");
  handles_ = std::make_unique<Handles>();
  if (!handles_->multi || !handles_->easy) throw std::bad_alloc{};
}

Connection::~Connection() = default;

HttpResponse Connection::exchange(const HttpRequest& request, const std::stop_token& stop) {
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, curl_slist_free_all);
  for (const std::string& header : request.headers) {
    headers.reset(curl_slist_append(headers.release(), header.c_str()));
    if (!headers) throw std::bad_alloc{};
  }
  Transfer transfer{.request = request};
  std::array<char, CURL_ERROR_SIZE> reason{};

  CURL* curl = handles_->easy.get();
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_NOBODY, request.head ? 1L : 0L);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 256L << 10);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, reason.data());
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
  curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);  // A stop does not wait for a name server.
#endif
  if (!request.method.empty()) {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
    // If a connection that it has used before dies unanswered, libcurl sends the request again by itself.
    curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, 1L);
  }
  if (request.patience > 0) {
    // Only a service on this machine is spoken to in the clear, and a proxy would see its key.
    if (!origin_of(request.url).value_or("").starts_with("https:")) curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);  // A router forgets a connection that is silent for minutes.
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, long{request.patience});
  } else if (request.receive) {
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, long{settings_.download_timeout});
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, long{settings_.download_timeout});
  } else {
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, long{settings_.metadata_timeout});
  }
  if (!settings_.certificate_file.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, settings_.certificate_file.c_str());
  if (!settings_.certificate_folder.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAPATH, settings_.certificate_folder.c_str());
  }

  const CURLcode code = handles_->perform(stop);
  HttpResponse& response = transfer.response;
  const char* location = nullptr;
  curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &location);
  if (location != nullptr) response.location = location;
  curl_easy_reset(curl);  // It points into this frame.

  if (transfer.exception) std::rethrow_exception(transfer.exception);
  check_stop(stop);
  response.origin = origin_of(request.url).value_or("");
  if (code != CURLE_OK && !transfer.stopped) {
    response.failure = classify(code);
    response.reason = printable(reason[0] != '\0' ? reason.data() : curl_easy_strerror(code));
  }
  return response;
}

std::optional<std::string> origin_of(const std::string& url) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  if (!parsed) throw std::bad_alloc{};
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) return std::nullopt;
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, CURLU_NO_DEFAULT_PORT);
    const std::unique_ptr<char, void (*)(void*)> owner(text, curl_free);
    return lower_case(text != nullptr ? text : "");
  };
  const std::string scheme = part(CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return std::nullopt;
  const std::string port = part(CURLUPART_PORT);
  return fmt::format("{}://{}{}{}", scheme, part(CURLUPART_HOST), port.empty() ? "" : ":", port);
}

std::optional<std::int64_t> leading_number(std::string_view text) {
  std::int64_t number = 0;
  const std::errc error = std::from_chars(text.data(), text.data() + text.size(), number).ec;
  return error == std::errc{} && number >= 0 ? std::optional(number) : std::nullopt;
}

}  // namespace kinevox
