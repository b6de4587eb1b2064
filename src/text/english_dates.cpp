#include <array>
#include <utility>

#include "text/english_numbers.h"

namespace kinevox {
namespace {

constexpr auto kMonths =
    std::to_array<std::string_view>({"January", "February", "March", "April", "May", "June", "July", "August",
                                     "September", "October", "November", "December"});

std::string year_words(std::int64_t year) { return number_words(year, "en", "numbering-year"); }

bool is_year(std::string_view digits) { return digits.size() == 4 && value_of(digits) >= 1000 && digits < "2200"; }

bool is_day(std::string_view digits) { return digits.size() <= 2 && value_of(digits) >= 1 && value_of(digits) <= 31; }

bool is_month(std::string_view digits) { return is_day(digits) && value_of(digits) <= 12; }

// A number before one of these is no day or year.
bool has_unit(Scanner s) {
  if (read_unit(s)) return true;
  s.eat_space();
  return s.eat_any({"€", "£", "thousand", "million", "billion"}) || (s.eat("$") && !starts_with_digit(s.rest()));
}

bool has_plural(const Scanner& s) {
  const std::string_view next = word_after(s);
  return next.size() > 3 && next.front() >= 'a' && (next.ends_with('s') || next == "people");
}

// The full name of the month that `s` is at, or nothing.
std::string_view read_month(Scanner& s) {
  const std::string_view word = s.letters();
  for (const std::string_view month : kMonths) {
    if (word == month) return month;
    if ((word.size() != 3 && word != "Sept") || !month.starts_with(word)) continue;
    if (Scanner next = s; next.eat(".") && next.eat_space() && starts_with_digit(next.rest())) s.eat(".");
    return month;
  }
  return "";
}

std::string_view read_day(Scanner& s) {
  const std::string_view day = s.digits();
  s.eat_any({"st", "nd", "rd", "th"});
  return is_day(day) ? day : "";
}

// The year that may follow a day and a month, with what parts it from them.
std::string read_year_of_date(Scanner& s) {
  Scanner end = s;
  const bool comma = end.eat(",");
  const std::string_view year = end.eat_space() ? end.digits() : "";
  if (!is_year(year) || !ends_token(end) || has_unit(end)) return "";
  s = end;
  return (comma ? ", " : " ") + year_words(value_of(year));
}

Reading read_month_first(Scanner& s) {
  const bool names_no_day = word_before(s) == "in";  // "In May 5 people left."
  const std::string month(read_month(s));
  if (month.empty()) return std::nullopt;
  if (const std::string year = s.rest().starts_with(',') ? "" : read_year_of_date(s); !year.empty())
    return month + year;
  const std::string_view day = s.eat_space() ? read_day(s) : "";
  if (day.empty() || names_no_day) return std::nullopt;
  std::string words = month + " " + ordinal(value_of(day));
  if (Scanner end = s; eat_dash(end)) {
    if (const std::string_view last = read_day(end); !last.empty()) {
      words += " to " + ordinal(value_of(last));
      s = end;
    }
  }
  if (is_digit(s.before().back()) && (has_unit(s) || has_plural(s))) return std::nullopt;
  return words + read_year_of_date(s);
}

Reading read_day_first(Scanner& s) {
  const Scanner start = s;
  const std::string_view day = read_day(s);
  const std::string_view month = !day.empty() && s.eat_space() ? read_month(s) : "";
  if (month.empty()) return std::nullopt;
  const std::string words = ordinal(value_of(day)).append(" of ").append(month) + read_year_of_date(s);
  return word_before(start) == "the" ? words : "the " + words;
}

// 3/4/2024 is in March in America and in April elsewhere, so it is left.
Reading read_numeric_date(Scanner& s) {
  const std::string_view first = s.digits();
  const std::string_view separator = s.rest().substr(0, 1);
  if (!is_any(separator, {"-", "/", "."})) return std::nullopt;
  std::string_view month = s.digits_after(separator);
  std::string_view day = s.digits_after(separator);
  std::string_view year = first;
  if (!is_year(first)) {
    year = std::exchange(day, first);
    if (!is_month(month) && separator != ".") std::swap(day, month);
    if (is_month(day) && value_of(day) != value_of(month)) return std::nullopt;
  } else if (separator == ".") {
    return std::nullopt;  // A version, as often as not.
  }
  if (!is_year(year) || !is_month(month) || !is_day(day)) return std::nullopt;
  return std::string(kMonths.at(value_of(month) - 1)) + " " + ordinal(value_of(day)) + ", " +
         year_words(value_of(year));
}

struct Clock {
  std::string words;
  bool sure = false;  // More than a bare hour.
};

std::optional<Clock> read_clock(Scanner& s) {
  const std::string_view hours = s.digits();
  const std::string_view minutes = s.digits_after(":");
  const std::int64_t hour = value_of(hours);
  const std::int64_t minute = value_of(minutes);
  if (hour < 0 || hours.size() > 2 || hour > 24 || (minute >= 0 && minutes.size() != 2) || minute > 59) return {};

  std::string half;
  Scanner end = s;
  end.eat_space();
  const std::string_view after = end.rest();
  if (end.eat_any({"a.m", "p.m", "A.M", "P.M"})) {
    half = std::string(" ").append(after.substr(0, 3));
  } else if (const std::string_view word = end.letters(); is_any(word, {"am", "AM", "pm", "PM"})) {
    half = is_any(word, {"am", "AM"}) ? " AM" : " PM";
  }
  if (!half.empty()) s = end;
  if (Scanner next = s; half.ends_with(".m") && next.eat(".") && eat_dash(next) && s.eat(".")) half += '.';

  std::string words = cardinal(hour);
  if (minute > 0) words += (minute < 10 ? " oh " : " ") + cardinal(minute);
  if (minute == 0 && half.empty()) words += hour >= 1 && hour <= 12 ? " o'clock" : " hundred";
  return Clock{words + half, minute >= 0 || !half.empty()};
}

// "The 1990s" and "his 30s", but not "after 30s".
Reading read_decade(Scanner& s) {
  const Scanner start = s;
  const bool elided = s.eat_any({"'", "’"});
  const std::string_view digits = s.digits();
  if (!digits.ends_with('0') || !s.eat_any({"s", "'s", "’s"})) return std::nullopt;
  if (!is_year(digits)) {
    const bool cued = elided || is_any(word_before(start),
                                       {"the", "my", "your", "his", "her", "our", "their", "early", "mid", "late"});
    if (digits.size() != 2 || digits == "00" || !cued) return std::nullopt;
  }
  std::string words = year_words(value_of(digits));
  if (words.ends_with('y')) words.replace(words.size() - 1, 1, "ie");
  return words + "s";
}

}  // namespace

Reading read_date(Scanner& s) {
  if (!starts_with_digit(s.rest())) return read_month_first(s);
  const Scanner start = s;
  if (Reading words = read_numeric_date(s)) return words;
  s = start;
  return read_day_first(s);
}

Reading read_time(Scanner& s) {
  const Scanner start = s;
  const std::optional<Clock> from = read_clock(s);
  const auto tells_ratio = [](std::string_view word) { return is_any(word, {"ratio", "scale", "odds", "dilution"}); };
  if (!from || (from->sure && (tells_ratio(word_before(start)) || tells_ratio(word_after(s))))) return std::nullopt;
  if (Scanner end = s; eat_dash(end) || (from->sure && end.eat(" - "))) {
    if (const std::optional<Clock> to = read_clock(end); to && to->sure) {
      s = end;
      return from->words + " to " + to->words;
    }
  }
  return from->sure ? Reading(from->words) : std::nullopt;
}

// A count that is taken for a year, as in "fifteen hundred soldiers", is still the same number.
Reading read_years(Scanner& s) {
  const Scanner start = s;
  if (Reading words = read_decade(s)) return words;
  s = start;
  const std::string_view year = s.digits();
  if (!is_year(year)) return std::nullopt;
  std::string words = year_words(value_of(year));
  bool cued = is_any(word_before(start), {"in", "since", "until", "till", "year", "circa", "ad", "before", "after"});
  if (Scanner end = s; eat_dash(end) && starts_with_digit(end.rest())) {
    const std::string_view last = end.digits();
    const bool abridged = last.size() == 2 && last > year.substr(2) && last > "12";  // "2010-11" may be November.
    if (!abridged && !(is_year(last) && last > year)) return std::nullopt;
    words += " to " + year_words(value_of(last));
    cued = true;
    s = end;
  }
  const std::string_view next = word_after(s);
  if (has_unit(s)) return std::nullopt;
  const bool likely = year >= "1500" && year < "2040" && !has_plural(s);
  return cued || likely || is_any(next, {"BC", "BCE", "AD", "CE"}) ? Reading(words) : std::nullopt;
}

}  // namespace kinevox
