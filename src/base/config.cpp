#include "base/config.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <type_traits>
#include <utility>

#include "base/files.h"

namespace kinevox {
namespace {

using Json = nlohmann::json;

bool is_int(const Json& value) {
  return value.is_number_integer() && std::abs(value.get<double>()) <= std::numeric_limits<int>::max();
}

// Writing a value out takes stack for each of its levels, and a file may have any number.
bool is_small(const Json& value, int depth) {
  if (!value.is_structured()) return true;
  return depth > 0 && value.size() <= 8 &&
         std::all_of(value.begin(), value.end(), [&](const Json& member) { return is_small(member, depth - 1); });
}

// Whether `value` is a T, and what to call a T.
template <class T>
std::pair<bool, std::string_view> check_type(const Json& value) {
  if constexpr (std::is_same_v<T, bool>) {
    return {value.is_boolean(), "true or false"};
  } else if constexpr (std::is_same_v<T, int>) {
    return {is_int(value), "a whole number"};
  } else if constexpr (std::is_same_v<T, double>) {
    return {value.is_number(), "a number"};
  } else if constexpr (std::is_same_v<T, std::string>) {
    return {value.is_string(), "text"};
  } else {
    return {value.is_array() && std::all_of(value.begin(), value.end(), is_int), "a list of whole numbers"};
  }
}

}  // namespace

Config::Config(std::shared_ptr<const Json> value, std::string file, std::string key)
    : value_(std::move(value)), file_(std::move(file)), key_(std::move(key)) {}

Config Config::load(const std::filesystem::path& file) {
  if (!std::filesystem::exists(file)) throw bad_model_file(file.string(), "is missing");
  return parse(read_file(file), file.string());
}

Config Config::parse(std::string_view text, std::string file) {
  auto root = std::make_shared<const Json>(Json::parse(text, /*cb=*/nullptr, /*allow_exceptions=*/false));
  if (!root->is_object()) throw bad_model_file(file, "is damaged or cut short (it is not a JSON object)");
  return {std::move(root), std::move(file), ""};
}

Config Config::operator[](std::string_view key) const {
  std::shared_ptr<const Json> member;
  if (exists()) {
    if (!value_->is_object()) throw unfit("where an object belongs");
    if (const auto found = value_->find(key); found != value_->end()) member = {value_, &*found};
  }
  return {std::move(member), file_, key_.empty() ? std::string(key) : fmt::format("{}.{}", key_, key)};
}

bool Config::exists() const { return value_ && !value_->is_null(); }

bool Config::is_string() const { return value_ && value_->is_string(); }

template <class T>
T Config::as() const {
  if (!exists()) throw unfit("");
  const auto [fits, expected] = check_type<T>(*value_);
  if (!fits) throw unfit(fmt::format("which is not {}", expected));
  return value_->get<T>();
}

template bool Config::as() const;
template int Config::as() const;
template double Config::as() const;
template std::string Config::as() const;
template std::vector<int> Config::as() const;

template <class T>
void Config::require(const T& supported) const {
  if (value_or(supported) != supported) throw unfit(fmt::format("where only {} is supported", supported));
}

template void Config::require(const bool&) const;
template void Config::require(const int&) const;
template void Config::require(const std::string&) const;

int Config::size() const {
  const int value = as<int>();
  if (value < 1 || value > (1 << 24)) throw unfit("which is not a possible size");
  return value;
}

double Config::positive_or(double fallback) const {
  const double value = value_or(fallback);
  if (value <= 0) throw unfit("which is not above zero");
  return value;
}

std::vector<std::string> Config::keys() const {
  std::vector<std::string> keys;
  if (!exists()) return keys;
  if (!value_->is_object()) throw unfit("where an object belongs");
  for (const auto& member : value_->items()) keys.push_back(member.key());
  return keys;
}

std::vector<Config> Config::items() const {
  std::vector<Config> items;
  if (!exists()) return items;
  if (!value_->is_array()) throw unfit("where a list belongs");
  for (const Json& item : *value_) items.push_back({{value_, &item}, file_, fmt::format("{}[{}]", key_, items.size())});
  return items;
}

Error Config::unfit(std::string_view problem) const {
  if (!exists()) return bad_model_file(file_, fmt::format("lacks {}", key_));
  const std::string shown =
      is_small(*value_, /*depth=*/4) ? value_->dump(/*indent=*/-1, ' ', /*ensure_ascii=*/true) : "(a long value)";
  return bad_model_file(file_, fmt::format("has {} = {:.80}, {}", key_, shown, problem));
}

}  // namespace kinevox
