#include "server/base64.h"

#include <openssl/evp.h>

#include <memory>
#include <new>

namespace kinevox {
namespace {

const unsigned char* source(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* target(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

}  // namespace

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(target(text), source(bytes), static_cast<int>(bytes.size())));
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  if (text.find('-') != std::string_view::npos) return std::nullopt;  // OpenSSL would stop there, and call it the end.
  const std::unique_ptr<EVP_ENCODE_CTX, decltype(&EVP_ENCODE_CTX_free)> state(EVP_ENCODE_CTX_new(),
                                                                              EVP_ENCODE_CTX_free);
  if (!state) throw std::bad_alloc{};
  EVP_DecodeInit(state.get());
  std::string bytes(text.size(), '\0');
  int body = 0;
  int tail = 0;
  if (EVP_DecodeUpdate(state.get(), target(bytes), &body, source(text), static_cast<int>(text.size())) < 0 ||
      EVP_DecodeFinal(state.get(), target(bytes) + body, &tail) < 0) {
    return std::nullopt;
  }
  bytes.resize(static_cast<std::size_t>(body) + tail);
  return bytes;
}

std::optional<std::string> from_data_url(std::string_view url) {
  const std::size_t comma = url.find(',');
  const bool fits =
      comma != std::string_view::npos && url.starts_with("data:") && url.substr(0, comma).ends_with(";base64");
  return fits ? from_base64(url.substr(comma + 1)) : std::nullopt;
}

}  // namespace kinevox
