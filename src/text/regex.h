#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace kinevox {

// A pattern in ICU's syntax, matched against UTF-8.
class Regex {
 public:
  // The whole match and then its groups, as views of the text. A group that took no part is empty.
  using Match = std::vector<std::string_view>;

  explicit Regex(std::string_view pattern);

  void for_each(std::string_view text, const std::function<void(const Match&)>& visit) const;

  std::string replace(std::string_view text, const std::function<std::string(const Match&)>& replacement) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace kinevox
