// The fields of a request from outside, read strictly. Null counts as absent. A value of the wrong type is an
// invalid_request that names its field, and so is any field that nothing asked for, once finish() is called.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kinevox {

// A request names a file by the id of an upload. These lead from the one to the other, and may throw.
using PathOfUpload = std::function<std::filesystem::path(const std::string& id)>;
using UploadOfPath = std::function<std::string(const std::filesystem::path& file)>;

class Fields {
 public:
  // Anything but an object is refused.
  explicit Fields(nlohmann::json object);

  // A form's or a query's values, which are all text: "9" serves as a number and "true" as a switch. A name that comes
  // more than once, or that ends in [], makes a list.
  static Fields of_text(const std::vector<std::pair<std::string, std::string>>& values);

  // T is bool, int, std::int64_t, std::uint64_t, double or std::string. A string is UTF-8 with no NUL.
  template <class T>
  std::optional<T> get(std::string_view name);

  // The same for a field that must be there.
  template <class T>
  T require(std::string_view name) {
    if (std::optional<T> value = get<T>(name)) return *std::move(value);
    refuse_absence(name);
  }

  // A short string, or a number as it would be written: what a command line would take as one word.
  std::optional<std::string> word(std::string_view name);

  // word(), through a parser such as parse_size.
  template <class Parse>
  auto word(std::string_view name, Parse parse) {
    const std::optional<std::string> text = word(name);
    return text ? std::optional(parse(*text)) : std::nullopt;
  }

  // A switch that is on unless `name` is false or no_`name` is true.
  bool on_by_default(const std::string& name);

  bool is_string(std::string_view name) const;

  // The members of a list, or a lone value as a list of one. A member that is not an object becomes the one field
  // `name` of its item. Errors call the fields of the others NAME.FIELD.
  std::vector<Fields> items(std::string_view name, std::size_t most);

  // The same for a field that holds one object.
  std::optional<Fields> object(std::string_view name);

  // Refuses a field that is known and cannot be honoured here, if it is there.
  void refuse(std::string_view name, std::string_view cause, std::string_view remedy) const;

  void finish() const;

 private:
  Fields(std::shared_ptr<const nlohmann::json> object, bool text, std::string prefix);

  const nlohmann::json* find(std::string_view name) const;
  const nlohmann::json* ask(std::string_view name);
  std::string field(std::string_view name) const { return prefix_ + std::string(name); }
  [[noreturn]] void refuse_absence(std::string_view name) const;

  std::shared_ptr<const nlohmann::json> object_;
  bool text_ = false;
  std::string prefix_;
  std::vector<std::string> asked_;
};

}  // namespace kinevox
