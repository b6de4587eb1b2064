// The CPU time of to_spoken for a first sentence, for later ones, and for long texts, usual and odd. The baseline of a
// long text is one of an eighth of its size: linear time gives the same rate for both.
#include <fmt/core.h>

#include <ctime>
#include <string>

#include "text/spoken.h"

namespace {

double seconds_for(std::string_view text) {
  const std::clock_t start = std::clock();
  kinevox::to_spoken(text, {});
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

double rate_for(std::string_view unit, std::size_t mebibytes) {
  std::string text;
  while (text.size() < mebibytes << 20) text += unit;
  return mebibytes / seconds_for(text);
}

}  // namespace

int main() {
  const std::string_view sentence = "**Good news:** it costs $4.99 until May 5, at https://example.com/shop. ";
  const double first = seconds_for(sentence);
  double later = 0;
  for (int i = 0; i < 1000; ++i) later += seconds_for(sentence) / 1000;
  fmt::print("to_spoken, one sentence: {:.1f} ms the first time, then {:.0f} µs\n", 1e3 * first, 1e6 * later);
  for (const std::string_view unit :
       {std::string_view("It was a long night, and it rained. "), sentence, {"1 "}, {"[a]("}}) {
    fmt::print("'{:.12}' repeated: {:.1f} MiB/s at 16 MiB, {:.1f} at 2 MiB\n", unit, rate_for(unit, 16),
               rate_for(unit, 2));
  }
}
