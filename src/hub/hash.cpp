#include "hub/hash.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <stdexcept>

#include "base/error.h"
#include "base/files.h"
#include "hub/stop.h"

namespace kinevox {
namespace {

constexpr std::size_t kSha1Digits = 40;
constexpr std::size_t kSha256Digits = 64;

bool is_hex(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

class Digest {
 public:
  // The digest that gives an etag of `digits` for content of `size` bytes.
  Digest(std::size_t digits, std::uintmax_t size) {
    check(context_ && EVP_DigestInit_ex(context_.get(), digits == kSha1Digits ? EVP_sha1() : EVP_sha256(), nullptr));
    if (digits == kSha1Digits) add(fmt::format("blob {}", size) + '\0');
  }

  void add(std::string_view bytes) { check(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size())); }

  std::string hex() {
    std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
    unsigned size = 0;
    check(EVP_DigestFinal_ex(context_.get(), bytes.data(), &size));
    return fmt::format("{:02x}", fmt::join(bytes.begin(), bytes.begin() + size, ""));
  }

 private:
  static void check(bool success) {
    if (!success) throw std::runtime_error("OpenSSL could not compute a hash");
  }

  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

std::string hash(std::string_view content, std::size_t digits) {
  Digest digest(digits, content.size());
  digest.add(content);
  return digest.hex();
}

}  // namespace

bool is_etag(std::string_view text) { return is_hex(text, kSha1Digits) || is_hex(text, kSha256Digits); }

bool is_commit(std::string_view text) { return is_hex(text, kSha1Digits); }

bool content_matches(std::string_view content, std::string_view etag) { return hash(content, etag.size()) == etag; }

bool file_matches(const std::filesystem::path& file, std::string_view etag, const std::stop_token& stop) {
  if (!std::filesystem::is_regular_file(file)) return false;
  const Descriptor input = open_file(file, O_RDONLY);
  Digest digest(etag.size(), std::filesystem::file_size(file));
  std::string buffer(std::size_t{1} << 20, '\0');
  while (const ssize_t count = ::read(input.get(), buffer.data(), buffer.size())) {
    check_stop(stop);
    if (count < 0 && errno != EINTR) throw io_error("read", file.string());
    if (count > 0) digest.add({buffer.data(), static_cast<std::size_t>(count)});
  }
  return digest.hex() == etag;
}

std::string sha256(std::string_view text) { return hash(text, kSha256Digits); }

std::string short_hash(std::string_view text) { return sha256(text).substr(0, 8); }

std::string sha256_of_file(const std::filesystem::path& path) {
  const MappedFile file(path);
  return sha256({reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size()});
}

}  // namespace kinevox
