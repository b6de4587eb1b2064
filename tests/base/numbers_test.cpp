#include "base/numbers.h"

#include <gtest/gtest.h>

#include <cmath>
#include <string_view>
#include <tuple>

namespace kinevox {
namespace {

// The value, which starts as 7, the count of characters taken, and the error.
template <class T>
std::tuple<T, int, std::errc> read(std::string_view text) {
  T value = 7;
  const auto [stop, error] = read_number(text.data(), text.data() + text.size(), value);
  return {value, stop - text.data(), error};
}

TEST(ReadNumber, TakesWhatFromCharsWould) {
  EXPECT_EQ(read<double>("-0.125"), std::tuple(-0.125, 6, std::errc()));
  EXPECT_EQ(read<double>(".5e1 s"), std::tuple(5.0, 4, std::errc()));
  EXPECT_EQ(read<double>("1,5"), std::tuple(1.0, 1, std::errc()));
  EXPECT_EQ(read<double>("0x10"), std::tuple(0.0, 1, std::errc()));
  EXPECT_EQ(read<double>("1e-310"), std::tuple(1e-310, 6, std::errc()));
  EXPECT_EQ(read<double>("inf"), std::tuple(HUGE_VAL, 3, std::errc()));
  EXPECT_EQ(read<double>(std::string_view("123", 2)), std::tuple(12.0, 2, std::errc()));
  EXPECT_EQ(read<float>("0.1"), std::tuple(0.1F, 3, std::errc()));
  EXPECT_EQ(read<int>("010"), std::tuple(10, 3, std::errc()));
}

TEST(ReadNumber, RefusesWhatFromCharsWouldAndLeavesTheValue) {
  for (const char* text : {"", " 1", "\t1", "+1", "-", "e5"}) {
    EXPECT_EQ(read<double>(text), std::tuple(7.0, 0, std::errc::invalid_argument)) << text;
  }
  EXPECT_EQ(read<double>("1e999"), std::tuple(7.0, 5, std::errc::result_out_of_range));
  EXPECT_EQ(read<double>("1e-999"), std::tuple(7.0, 6, std::errc::result_out_of_range));
  EXPECT_EQ(read<float>("1e39"), std::tuple(7.0F, 4, std::errc::result_out_of_range));
}

}  // namespace
}  // namespace kinevox
