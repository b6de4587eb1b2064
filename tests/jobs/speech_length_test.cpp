#include "jobs/speech_length.h"

#include <gtest/gtest.h>

namespace kinevox {
namespace {

double seconds_of(const std::string& words, double speed = 1) {
  SpeechRequest request{.speed = speed};
  for (int i = 0; i < 100; ++i) request.text += words;
  return estimate_seconds(request);
}

TEST(SpeechLength, CountsCharactersAndNeitherBytesNorLayout) {
  EXPECT_NEAR(seconds_of("hello "), 40, 1e-6);
  EXPECT_EQ(seconds_of("здесь "), seconds_of("hello "));
  EXPECT_EQ(seconds_of("hello\r\n\r\n    "), seconds_of("hello "));
  EXPECT_NEAR(seconds_of("你好"), 40, 1e-6);
}

TEST(SpeechLength, FollowsTheSpeedAndIsNeverNothing) {
  EXPECT_NEAR(seconds_of("hello ", 2), 20, 1e-6);
  EXPECT_EQ(estimate_seconds({.text = "A"}), 1);
}

}  // namespace
}  // namespace kinevox
