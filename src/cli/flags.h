// Turning the words of flags into a request's fields. The ranges are the request's own business.
#pragma once

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <type_traits>

#include "base/error.h"
#include "base/numbers.h"
#include "cli/venue_options.h"
#include "request/checks.h"
#include "request/placement.h"
#include "request/video_words.h"
#include "text/encoding.h"

namespace kinevox {

// CLI11's own conversion takes "010" for eight and "" for zero.
template <class T>
T parse_number(const std::string& text, const std::string& field) {
  T value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = read_number(text.data(), end, value);
  if (error == std::errc{} && stop == end) return value;
  const char* wanted = std::is_floating_point_v<T> ? "a number such as 0.9"
                       : std::is_signed_v<T>       ? "a whole number such as 50"
                                                   : "a whole number from 0 to 18446744073709551615";
  throw Error({.code = ErrorCode::invalid_request,
               .field = field,
               .cause = fmt::format("'{}' is {}.", text,
                                    error == std::errc::result_out_of_range ? "out of range" : "not understood"),
               .remedy = fmt::format("Use {}.", wanted)});
}

// "top_k" for "--top-k".
inline std::string field_of(const std::string& flag) {
  std::string field = flag.substr(2);
  std::ranges::replace(field, '-', '_');
  return field;
}

// The field of the first of `flags` that the user gave.
inline std::optional<std::string> first_given(const CLI::App& verb, std::initializer_list<const char*> flags) {
  const auto* found = std::ranges::find_if(flags, [&](const char* flag) { return verb.count(flag) > 0; });
  return found == flags.end() ? std::nullopt : std::optional(field_of(*found));
}

// Declares the flags under one heading of the help. An empty one hides them.
class Flags {
 public:
  Flags(CLI::App& verb, const char* heading) : verb_(verb), heading_(heading) {}

  void add(const std::string& flag, const char* value_name, const char* help,
           const std::function<void(const std::string&)>& store) const {
    verb_.add_option_function<std::string>(flag, store, help)->type_name(value_name)->group(heading_);
  }

  // For a flag that may be repeated.
  void each(const std::string& flag, const char* value_name, const char* help,
            const std::function<void(const std::string&)>& store) const {
    const auto store_all = [store](const std::vector<std::string>& values) { std::ranges::for_each(values, store); };
    verb_.add_option_function<std::vector<std::string>>(flag, store_all, help)
        ->type_name(value_name)
        ->allow_extra_args(false)
        ->group(heading_);
  }

  // A switch, which sets `target` to `value`.
  void set(const std::string& flag, const char* help, bool& target, bool value) const {
    verb_
        .add_flag_callback(
            flag, [&target, value] { target = value; }, help)
        ->disable_flag_override()
        ->group(heading_);
  }

  template <class T, class Parse>
  void parsed(const std::string& flag, const char* value_name, const char* help, T& target, Parse parse) const {
    add(flag, value_name, help, [&target, parse](const std::string& value) { target = parse(value); });
  }

  // Kept byte for byte, since it may be a path.
  template <class T>
  void name(const std::string& flag, const char* value_name, const char* help, T& target) const {
    add(flag, value_name, help, [&target](const std::string& value) { target = value; });
  }

  void words(const std::string& flag, const char* value_name, const char* help,
             std::optional<std::string>& target) const {
    add(flag, value_name, help,
        [&target, flag](const std::string& value) { target = decode_text(value, "The value", field_of(flag)); });
  }

  template <class T>
  void number(const std::string& flag, const char* help, std::optional<T>& target) const {
    add(flag, std::is_integral_v<T> ? "N" : "X", help,
        [&target, flag](const std::string& value) { target = parse_number<T>(value, field_of(flag)); });
  }

  template <class T>
  void time(const std::string& flag, const char* help, T& target) const {
    add(flag, "TIME", help,
        [&target, flag](const std::string& value) { target = parse_time(value, field_of(flag).c_str()); });
  }

  void prompt(const std::string& flag, const char* help, std::string& target) const {
    add(flag, flag.starts_with('-') ? "TEXT" : "", help, [&target](const std::string& text) {
      if (!target.empty()) throw refusal("prompt", "There are two prompts.", "Give one, in quotes.");
      target = decode_text(text, "The prompt", "prompt");
    });
  }

  void no_metadata(bool& metadata) const { set("--no-metadata", "Leave the recipe out of the file", metadata, false); }

  void memory_limit(std::optional<std::int64_t>& target) const {
    parsed("--memory-limit", "SIZE", "The most to use on that device, such as 12GiB [what is free]", target,
           parse_memory_limit);
  }

  void seed(std::uint64_t& target) const {
    add("--seed", "N", "Repeats an earlier output [random]",
        [&target](const std::string& value) { target = parse_number<std::uint64_t>(value, "seed"); });
  }

  void device_and_engine(std::optional<Device>& device, std::string& engine) const {
    add("--device", "NAME", "auto, cpu, cuda, cuda:N or metal [auto]",
        [&device](const std::string& value) { device = parse_device(value); });
    name("--engine", "NAME", "auto, torch or mlx [auto]", engine);
  }

  void server(std::optional<std::string>& target) const {
    name("--server", "URL", "Another machine's server [the one running here]", target);
  }

  void lease_file(std::optional<std::filesystem::path>& target) const {
    name("--lease-file", "FILE", "The lock to hold while it runs, on any device [one for each GPU]", target);
  }

  void venue(VenueOptions& target) const {
    lease_file(target.lease_file);
    server(target.server);
    set("--local", "Use no server, even if one is running", target.local, true);
  }

 private:
  CLI::App& verb_;
  const char* heading_;
};

}  // namespace kinevox
