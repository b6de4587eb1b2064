// Hashes, headers and pieces of messages.
#include <gtest/gtest.h>

#include "hub/hash.h"
#include "hub/http.h"
#include "hub/wording.h"

namespace kinevox {
namespace {

TEST(Etag, IsGitsSha1OrPlainSha256) {
  EXPECT_TRUE(content_matches("hello\n", "ce013625030ba8dba906f756967f9e9ca394464a"));  // From git hash-object.
  EXPECT_TRUE(content_matches("abc", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"));  // FIPS 180.
  EXPECT_FALSE(content_matches("hello", "ce013625030ba8dba906f756967f9e9ca394464a"));
}

TEST(Origin, IsSchemeHostAndPortAlone) {
  EXPECT_EQ(origin_of("HTTPS://user:word@Hub.test:443/a?signature"), "https://hub.test");
  EXPECT_EQ(origin_of("http://hub.test:443/"), "http://hub.test:443");
  EXPECT_EQ(origin_of("https://hub.test@other.test/"), "https://other.test");
  for (const char* url : {"ftp://hub.test/", "/a/b", "hub.test"}) EXPECT_EQ(origin_of(url), std::nullopt) << url;
}

TEST(RequestedWait, ComesFromASpentRateLimitOrElseRetryAfter) {
  EXPECT_EQ(requested_wait({.headers = {{"ratelimit", "\"api\";r=0;t=55"}, {"retry-after", "7"}}}), 56);
  EXPECT_EQ(requested_wait({.headers = {{"ratelimit", "\"api\";r=9;t=55"}, {"retry-after", "7"}}}), 8);
  EXPECT_EQ(requested_wait({.headers = {{"retry-after", "Fri, 31 Dec 1999 23:59:59 GMT"}}}), 0);
}

TEST(FormatBytes, KeepsThreeDigits) {
  EXPECT_EQ(format_bytes(0), "0 B");
  EXPECT_EQ(format_bytes(999), "999 B");
  EXPECT_EQ(format_bytes(9'999), "10.0 kB");
  EXPECT_EQ(format_bytes(999'999), "1.00 MB");
  EXPECT_EQ(format_bytes(114'219'352), "114 MB");
}

TEST(Suggest, GivesTheNearestThreeOrNothing) {
  EXPECT_EQ(suggest("Amy", {"amy-medium", "bob-low", "amy-low", "ami", "amy-very-high"}),
            "Did you mean ami, amy-low or amy-medium? ");
  EXPECT_EQ(suggest("zebra", {"amy-low"}), "");
}

TEST(Printable, IsOneShortLine) {
  EXPECT_EQ(printable(" a\r\n\x1b b\n"), "a b");
  EXPECT_EQ(printable(std::string(299, 'a') + "éé"), std::string(299, 'a') + "é...");
}

}  // namespace
}  // namespace kinevox
