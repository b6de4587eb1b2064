#include "cli/client/server_client.h"

#include <curl/curl.h>

#include <array>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/environment.h"
#include "base/wording.h"
#include "hub/exchange.h"
#include "request/checks.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr long kConnectSeconds = 10;

template <class Handle>
auto own_handle(Handle* handle, void (*free)(Handle*)) {
  if (handle == nullptr) throw std::bad_alloc{};
  return std::unique_ptr<Handle, void (*)(Handle*)>(handle, free);
}

struct Answer {
  const ServerCall& call;
  CURL* curl;
  std::string body;
  std::exception_ptr exception;  // Must not unwind through libcurl.

  long status() const {
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
  }
};

std::size_t on_body(char* data, std::size_t /*one*/, std::size_t size, void* state) {
  auto& answer = *static_cast<Answer*>(state);
  try {
    if (answer.call.receive && answer.status() / 100 == 2) {
      answer.call.receive({data, size});
    } else {
      answer.body.append(data, size);
    }
    return size;
  } catch (...) {
    answer.exception = std::current_exception();
    return 0;
  }
}

Error::Details unavailable(std::string cause, std::string remedy) {
  return {.code = ErrorCode::unavailable, .cause = std::move(cause), .remedy = std::move(remedy)};
}

Error::Details no_answer(const RunningServer& server, std::string_view reason) {
  return unavailable(fmt::format("The server at {} does not answer ({}).", server.url, reason),
                     "Check that `kinevox serve` is running there.");
}

ServerAbsent none_running() {
  return ServerAbsent(unavailable(fmt::format("No server is running for {}.", data_folder().string()),
                                  "Start one with `kinevox serve`, or name another machine's with --server."));
}

Json interpret(const RunningServer& server, const Answer& answer) {
  const long status = answer.status();
  if (status / 100 == 2 && answer.call.receive) return {};
  Json body = Json::parse(answer.body, nullptr, /*allow_exceptions=*/false);
  if (status / 100 == 2 && body.is_object()) return body;
  if (status == 401) {
    throw Error(
        unavailable(fmt::format("The server at {} needs its API key.", server.url), "Put it in KINEVOX_API_KEY."));
  }
  if (body.contains(Json::json_pointer("/error/message"))) {
    const Error error = error_from(body["error"]);
    if (error.code() == ErrorCode::cancelled) throw ServerGone(no_answer(server, "it is stopping"));
    throw Error(error);
  }
  if (status >= 502 && status <= 504) {  // A reverse proxy's words for it.
    throw ServerGone(no_answer(server, fmt::format("HTTP {}", status)));
  }
  throw Error(unavailable(fmt::format("{} does not answer as Kinevox does (HTTP {}).", server.url, status),
                          "Check the address."));
}

Json perform(const RunningServer& server, const ServerCall& call) {
  const auto handle = own_handle(curl_easy_init(), curl_easy_cleanup);
  CURL* curl = handle.get();
  Answer answer{.call = call, .curl = curl};
  std::array<char, CURL_ERROR_SIZE> reason{};

  std::vector<std::string> lines = call.headers;
  if (!server.api_key.empty()) lines.push_back("Authorization: Bearer " + server.api_key);
  const auto form = own_handle(curl_mime_init(curl), curl_mime_free);
  if (!call.file.empty()) {
    curl_mimepart* part = curl_mime_addpart(form.get());
    curl_mime_name(part, "file");
    curl_mime_filedata(part, call.file.c_str());
    curl_mime_filename(part, "input");
    curl_easy_setopt(curl, CURLOPT_MIMEPOST, form.get());
  } else if (call.method == "POST") {
    lines.emplace_back("Content-Type: application/json");
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call.json.c_str());
  }
  const auto headers = own_handle(curl_slist_append(nullptr, "User-Agent: kinevox"), curl_slist_free_all);
  for (const std::string& line : lines) {
    if (curl_slist_append(headers.get(), line.c_str()) == nullptr) throw std::bad_alloc{};
  }

  curl_easy_setopt(curl, CURLOPT_URL, (server.url + call.path).c_str());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call.method.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, curl_off_t{call.from});
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, call.seconds);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, reason.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &answer);
  if (const auto file = environment_variable("SSL_CERT_FILE")) curl_easy_setopt(curl, CURLOPT_CAINFO, file->c_str());

  const CURLcode code = curl_easy_perform(curl);
  if (answer.exception) std::rethrow_exception(answer.exception);
  if (code != CURLE_OK && answer.status() < 400) {
    const Error::Details details = no_answer(server, reason[0] != '\0' ? reason.data() : curl_easy_strerror(code));
    long sent = 0;
    curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &sent);
    if (sent == 0) throw ServerAbsent(details);
    throw ServerGone(details);
  }
  return interpret(server, answer);
}

// OpenAI's clients are given the address with /v1, and people will paste that.
RunningServer named_server(std::string url) {
  if (url.find("://") == std::string::npos) url = "http://" + url;
  while (url.ends_with('/')) url.pop_back();
  if (url.ends_with("/v1")) url.resize(url.size() - 3);
  if (!origin_of(url) || url.find_first_of("@?#") != std::string::npos) {
    throw refusal("server", "That is not the address of a server.",
                  "Give one such as http://gpu-box:8000, and put its key in KINEVOX_API_KEY.");
  }
  const std::string key = environment_variable("KINEVOX_API_KEY").value_or("");
  if (key.find_first_of("\r\n") != std::string::npos) {
    throw refusal("", "KINEVOX_API_KEY holds a line break.", "Leave it out.");
  }
  return {.url = std::move(url), .api_key = key};
}

}  // namespace

std::optional<ServerClient> ServerClient::find_own() {
  std::optional<RunningServer> server;
  try {
    server = find_server(data_folder());
  } catch (const Error&) {  // With no home folder there is no server.
    return std::nullopt;
  }
  return server ? std::optional(ServerClient(*std::move(server), /*named=*/false)) : std::nullopt;
}

std::optional<ServerClient> ServerClient::find(std::optional<std::string> url) {
  if (!url) url = environment_variable("KINEVOX_SERVER");
  return url ? ServerClient(named_server(*std::move(url)), /*named=*/true) : find_own();
}

ServerClient ServerClient::require(std::optional<std::string> url) {
  if (std::optional<ServerClient> client = find(std::move(url))) return *std::move(client);
  throw none_running();
}

std::optional<std::string> ServerClient::served_name(const std::string& model) const {
  for (const auto& [name, folder] : server_.models) {
    if (std::error_code absent; fs::equivalent(model, folder, absent)) return name;
  }
  return std::nullopt;
}

// A server that has been started again may have another port and key.
Json ServerClient::call(const ServerCall& call) const {
  const std::optional<RunningServer> server = named_ ? server_ : find_server(data_folder());
  if (!server) throw none_running();
  return perform(*server, call);
}

// Ours have one line of data each.
void ServerClient::listen(ServerCall call, const std::function<void(const Json&)>& handle) const {
  std::string line;
  call.receive = [&](std::string_view bytes) {
    constexpr std::string_view kData = "data: ";
    for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos; bytes.remove_prefix(end + 1)) {
      if (line.append(bytes.substr(0, end)).starts_with(kData)) handle(Json::parse(line.substr(kData.size())));
      line.clear();
    }
    line.append(bytes);
  };
  this->call(call);
}

Error error_from(const Json& failure) {
  const auto text = [&](const char* key) -> std::string {
    return failure.contains(key) && failure[key].is_string() ? failure[key].get<std::string>() : "";
  };
  return Error({.code = parse_error_code(text("code")), .field = text("param"), .cause = text("message")});
}

std::string escape_for_url(const std::string& text) {
  return own_handle<char>(curl_easy_escape(nullptr, text.c_str(), 0), [](char* escaped) { curl_free(escaped); }).get();
}

}  // namespace kinevox
