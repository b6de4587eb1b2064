#include "request/fields.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/numbers.h"
#include "base/wording.h"
#include "request/checks.h"

namespace kinevox {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kLongestWord = 256;

// The value itself is left out: it may be long, or private.
Error wrong_type(const std::string& field, const Json& value, std::string_view wanted) {
  return refusal(field, fmt::format("The {} given as '{}' does not fit.", value.type_name(), field),
                 fmt::format("Give {}.", wanted));
}

// What a form's text spells: a switch, a number, or else itself.
Json spelled(const std::string& text) {
  const std::string lower = lower_case(text.substr(0, kLongestWord));
  if (lower == "true" || lower == "false") return lower == "true";
  const auto reads_as = [&](auto& number) {
    const auto [stop, error] = read_number(text.data(), text.data() + text.size(), number);
    return error == std::errc{} && stop == text.data() + text.size();
  };
  if (std::uint64_t number = 0; reads_as(number)) return number;
  if (double number = 0; reads_as(number) && std::isfinite(number)) return number;
  return text;
}

// JSON has one kind of number, so 9.0 is as whole as 9.
template <class T>
std::optional<T> whole_number(const Json& value) {
  const auto fitted = [](auto number) { return std::in_range<T>(number) ? std::optional<T>(number) : std::nullopt; };
  if (value.is_number_unsigned()) return fitted(value.get<std::uint64_t>());
  if (value.is_number_integer()) return fitted(value.get<std::int64_t>());
  if (!value.is_number()) return std::nullopt;
  const double number = value;
  return number == std::floor(number) && std::abs(number) <= 0x1p53 ? fitted(std::llround(number)) : std::nullopt;
}

template <class T>
T convert(const std::string& field, const Json& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    if (!value.is_string()) throw wrong_type(field, value, "a string");
    if (value.get_ref<const std::string&>().find('\0') != std::string::npos) {
      throw refusal(field, fmt::format("'{}' holds a NUL character.", field), "Leave it out.");
    }
  } else if constexpr (std::is_same_v<T, bool>) {
    if (!value.is_boolean()) throw wrong_type(field, value, "true or false");
  } else if constexpr (std::is_floating_point_v<T>) {
    if (!value.is_number()) throw wrong_type(field, value, "a number");
  } else {
    if (const std::optional<T> number = whole_number<T>(value)) return *number;
    throw wrong_type(field, value,
                     std::is_signed_v<T>
                         ? fmt::format("a whole number of at most {} digits", std::numeric_limits<T>::digits10)
                         : fmt::format("a whole number from 0 to {}", std::numeric_limits<T>::max()));
  }
  return value.get<T>();
}

}  // namespace

Fields::Fields(Json object) : object_(std::make_shared<Json>(std::move(object))) {
  if (!object_->is_object()) throw refusal("", "The request is not a JSON object.", "Put its fields between { and }.");
}

Fields::Fields(std::shared_ptr<const Json> object, bool text, std::string prefix)
    : object_(std::move(object)), text_(text), prefix_(std::move(prefix)) {}

Fields Fields::of_text(const std::vector<std::pair<std::string, std::string>>& values) {
  Json object = Json::object();
  for (const auto& [name, text] : values) {
    const bool listed = name.ends_with("[]");
    Json& value = object[name.substr(0, name.size() - (listed ? 2 : 0))];
    if (value.is_string()) value = Json::array({std::move(value)});
    if (listed || value.is_array()) {
      value.push_back(text);
    } else {
      value = text;
    }
  }
  try {
    static_cast<void>(object.dump());
  } catch (const Json::type_error&) {
    throw refusal("", "A field is not UTF-8.", "Send text in that encoding.");
  }
  return {std::make_shared<Json>(std::move(object)), /*text=*/true, ""};
}

const Json* Fields::find(std::string_view name) const {
  const auto found = object_->find(name);
  return found == object_->end() || found->is_null() ? nullptr : &*found;
}

const Json* Fields::ask(std::string_view name) {
  if (std::ranges::count(asked_, name) == 0) asked_.emplace_back(name);
  return find(name);
}

template <class T>
std::optional<T> Fields::get(std::string_view name) {
  const Json* value = ask(name);
  if (value == nullptr) return std::nullopt;
  if (text_ && value->is_string() && !std::is_same_v<T, std::string>) {
    return convert<T>(field(name), spelled(value->get_ref<const std::string&>()));
  }
  return convert<T>(field(name), *value);
}

template std::optional<bool> Fields::get(std::string_view);
template std::optional<int> Fields::get(std::string_view);
template std::optional<std::int64_t> Fields::get(std::string_view);
template std::optional<std::uint64_t> Fields::get(std::string_view);
template std::optional<double> Fields::get(std::string_view);
template std::optional<std::string> Fields::get(std::string_view);

std::optional<std::string> Fields::word(std::string_view name) {
  const Json* value = ask(name);
  if (value == nullptr) return std::nullopt;
  if (const auto whole = whole_number<std::int64_t>(*value)) return std::to_string(*whole);
  if (value->is_number()) return value->dump();
  auto text = convert<std::string>(field(name), *value);
  if (text.size() <= kLongestWord) return text;
  throw refusal(field(name), fmt::format("'{}' is longer than {} bytes.", field(name), kLongestWord), "Shorten it.");
}

bool Fields::on_by_default(const std::string& name) {
  const std::optional<bool> on = get<bool>(name);
  const std::optional<bool> off = get<bool>("no_" + name);
  if (on && on == off) throw refusal(field(name), fmt::format("'{0}' and 'no_{0}' disagree.", name), "Give one.");
  return on.value_or(!off.value_or(false));
}

bool Fields::is_string(std::string_view name) const {
  const Json* value = find(name);
  return value != nullptr && value->is_string();
}

std::vector<Fields> Fields::items(std::string_view name, std::size_t most) {
  const Json* value = ask(name);
  if (value == nullptr) return {};
  const std::size_t count = value->is_array() ? value->size() : 1;
  if (count > most) {
    throw refusal(field(name), fmt::format("'{}' has more than {} members.", field(name), most), "Use fewer.");
  }
  std::vector<Fields> items;
  for (std::size_t i = 0; i < count; ++i) {
    const Json& member = value->is_array() ? (*value)[i] : *value;
    items.push_back(member.is_object()
                        ? Fields({object_, &member}, text_, field(name) + ".")
                        : Fields(std::make_shared<Json>(Json::object_t{{std::string(name), member}}), text_, prefix_));
  }
  return items;
}

std::optional<Fields> Fields::object(std::string_view name) {
  const Json* value = ask(name);
  if (value == nullptr) return std::nullopt;
  if (!value->is_object()) throw wrong_type(field(name), *value, "an object");
  return Fields({object_, value}, text_, field(name) + ".");
}

void Fields::refuse(std::string_view name, std::string_view cause, std::string_view remedy) const {
  if (find(name) != nullptr) throw refusal(field(name), std::string(cause), std::string(remedy));
}

void Fields::refuse_absence(std::string_view name) const {
  throw refusal(field(name), fmt::format("The request has no '{}'.", field(name)), "Give one.");
}

void Fields::finish() const {
  for (auto entry = object_->begin(); entry != object_->end(); ++entry) {
    if (entry->is_null() || std::ranges::count(asked_, entry.key()) > 0) continue;
    const std::string name = field(printable(entry.key()));
    const std::string nearest = suggest(entry.key(), asked_);
    throw refusal(name, fmt::format("There is no field called '{}' here.", name),
                  nearest + (nearest.empty() ? "Leave it out." : "Otherwise leave it out."));
  }
}

}  // namespace kinevox
