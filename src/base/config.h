// A model's JSON file, read by key and type. A missing or unfit value is a bad_model error that names file and key, so
// loaders check nothing by hand and need not compile the JSON library.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace kinevox {

class Config {
 public:
  static Config load(const std::filesystem::path& file);

  // `file` names the text in errors.
  static Config parse(std::string_view text, std::string file);

  // A member of an object. It may be absent, as may its parent: that is an error only once a value is asked of it.
  Config operator[](std::string_view key) const;

  // False for an absent member and for null.
  bool exists() const;
  bool is_string() const;

  // T is bool, int, double, std::string or std::vector<int>.
  template <class T>
  T as() const;

  template <class T>
  T value_or(const T& fallback) const {
    return exists() ? as<T>() : fallback;
  }

  // For a setting of which one value is implemented, and which has that value when absent. T is bool, int or
  // std::string.
  template <class T>
  void require(const T& supported) const;

  // A whole number from 1 to 2^24, as every width, count and rate of a model is.
  int size() const;
  int size_or(int fallback) const { return exists() ? size() : fallback; }

  // A number above zero.
  double positive_or(double fallback) const;

  // The keys of an object, sorted; none if it is absent.
  std::vector<std::string> keys() const;

  // The members of a list; none if it is absent.
  std::vector<Config> items() const;

  // The error for a value that is there but cannot be used: "FILE has KEY = VALUE, PROBLEM; REMEDY."
  Error unfit(std::string_view problem) const;

 private:
  Config(std::shared_ptr<const nlohmann::json> value, std::string file, std::string key);

  std::shared_ptr<const nlohmann::json> value_;  // Shares ownership of the whole document. Null when absent.
  std::string file_;
  std::string key_;  // Dotted, from the root.
};

}  // namespace kinevox
