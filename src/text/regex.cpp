#include "text/regex.h"

#include <unicode/regex.h>
#include <unicode/utext.h>

#include "text/icu.h"

namespace kinevox {

struct Regex::Compiled {
  std::unique_ptr<icu::RegexPattern> pattern;
};

Regex::Regex(std::string_view pattern) {
  IcuStatus status;
  auto compiled = std::make_shared<Compiled>();
  compiled->pattern.reset(icu::RegexPattern::compile(to_icu(pattern), /*flags=*/0, status));
  status.check();
  compiled_ = std::move(compiled);
}

void Regex::for_each(std::string_view text, const std::function<void(const Match&)>& visit) const {
  IcuStatus status;
  const icu::LocalUTextPointer input(utext_openUTF8(nullptr, text.data(), text.size(), status));
  const std::unique_ptr<icu::RegexMatcher> matcher(compiled_->pattern->matcher(status));
  status.check();
  matcher->setStackLimit(0, status);  // A long run of one kind of character passes the default.
  matcher->reset(input.getAlias());
  Match match(matcher->groupCount() + 1);
  while (matcher->find(status) != 0) {
    for (int group = 0; group < std::ssize(match); ++group) {
      const std::int64_t start = matcher->start64(group, status);
      match[group] = start < 0 ? std::string_view() : text.substr(start, matcher->end64(group, status) - start);
    }
    visit(match);
  }
  status.check();
}

std::string Regex::replace(std::string_view text, const std::function<std::string(const Match&)>& replacement) const {
  std::string result;
  std::size_t copied = 0;
  for_each(text, [&](const Match& match) {
    const std::size_t start = match[0].data() - text.data();
    result.append(text.substr(copied, start - copied)).append(replacement(match));
    copied = start + match[0].size();
  });
  return result.append(text.substr(copied));
}

}  // namespace kinevox
