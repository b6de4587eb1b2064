#include <map>

#include "text/english_numbers.h"

namespace kinevox {
namespace {

// Left out are those with another common meaning, such as "in", "A", "K" and "pt".
const std::map<std::string_view, UnitName>& units() {
  static const std::map<std::string_view, UnitName> names = {
      {"%", {"percent", "percent"}},
      {"¢", {"cent", "cents"}},
      {"°", {"degree", "degrees"}},
      {"°C", {"degree Celsius", "degrees Celsius"}},
      {"℃", {"degree Celsius", "degrees Celsius"}},
      {"°F", {"degree Fahrenheit", "degrees Fahrenheit"}},
      {"℉", {"degree Fahrenheit", "degrees Fahrenheit"}},
      {"nm", {"nanometer", "nanometers"}},
      {"µm", {"micrometer", "micrometers"}},
      {"μm", {"micrometer", "micrometers"}},
      {"mm", {"millimeter", "millimeters"}},
      {"cm", {"centimeter", "centimeters"}},
      {"m", {"meter", "meters"}},
      {"km", {"kilometer", "kilometers"}},
      {"ft", {"foot", "feet"}},
      {"yd", {"yard", "yards"}},
      {"mi", {"mile", "miles"}},
      {"m²", {"square meter", "square meters"}},
      {"km²", {"square kilometer", "square kilometers"}},
      {"sq ft", {"square foot", "square feet"}},
      {"m³", {"cubic meter", "cubic meters"}},
      {"mcg", {"microgram", "micrograms"}},
      {"µg", {"microgram", "micrograms"}},
      {"μg", {"microgram", "micrograms"}},
      {"mg", {"milligram", "milligrams"}},
      {"g", {"gram", "grams"}},
      {"kg", {"kilogram", "kilograms"}},
      {"oz", {"ounce", "ounces"}},
      {"fl oz", {"fluid ounce", "fluid ounces"}},
      {"lb", {"pound", "pounds"}},
      {"lbs", {"pound", "pounds"}},
      {"ml", {"milliliter", "milliliters"}},
      {"mL", {"milliliter", "milliliters"}},
      {"L", {"liter", "liters"}},
      {"gal", {"gallon", "gallons"}},
      {"tsp", {"teaspoon", "teaspoons"}},
      {"tbsp", {"tablespoon", "tablespoons"}},
      {"ns", {"nanosecond", "nanoseconds"}},
      {"µs", {"microsecond", "microseconds"}},
      {"μs", {"microsecond", "microseconds"}},
      {"ms", {"millisecond", "milliseconds"}},
      {"s", {"second", "seconds"}},
      {"sec", {"second", "seconds"}},
      {"min", {"minute", "minutes"}},
      {"mins", {"minute", "minutes"}},
      {"h", {"hour", "hours"}},
      {"hr", {"hour", "hours"}},
      {"hrs", {"hour", "hours"}},
      {"mph", {"mile per hour", "miles per hour"}},
      {"km/h", {"kilometer per hour", "kilometers per hour"}},
      {"kph", {"kilometer per hour", "kilometers per hour"}},
      {"m/s²", {"meter per second squared", "meters per second squared"}},
      {"fps", {"frame per second", "frames per second"}},
      {"Hz", {"hertz", "hertz"}},
      {"kHz", {"kilohertz", "kilohertz"}},
      {"MHz", {"megahertz", "megahertz"}},
      {"GHz", {"gigahertz", "gigahertz"}},
      {"kB", {"kilobyte", "kilobytes"}},
      {"KB", {"kilobyte", "kilobytes"}},
      {"MB", {"megabyte", "megabytes"}},
      {"GB", {"gigabyte", "gigabytes"}},
      {"TB", {"terabyte", "terabytes"}},
      {"KiB", {"kibibyte", "kibibytes"}},
      {"MiB", {"mebibyte", "mebibytes"}},
      {"GiB", {"gibibyte", "gibibytes"}},
      {"kbps", {"kilobit per second", "kilobits per second"}},
      {"Mbps", {"megabit per second", "megabits per second"}},
      {"Gbps", {"gigabit per second", "gigabits per second"}},
      {"kW", {"kilowatt", "kilowatts"}},
      {"MW", {"megawatt", "megawatts"}},
      {"kWh", {"kilowatt hour", "kilowatt hours"}},
      {"mAh", {"milliamp hour", "milliamp hours"}},
      {"V", {"volt", "volts"}},
      {"dB", {"decibel", "decibels"}},
      {"kcal", {"kilocalorie", "kilocalories"}},
      {"px", {"pixel", "pixels"}}};
  return names;
}

}  // namespace

std::optional<UnitName> read_unit(Scanner& s) {
  constexpr std::size_t kLongest = 5;
  Scanner start = s;
  const bool spaced = start.eat_space();
  for (std::size_t size = std::min(kLongest, start.rest().size()); size > 0; --size) {
    const std::string_view symbol = start.rest().substr(0, size);
    const auto found = units().find(symbol);
    if (found == units().end()) continue;
    Scanner end = start;
    end.eat(symbol);
    if (!spaced && is_any(symbol, {"m", "s", "L"})) break;  // "5m" may be millions, and "30s" an age.
    if (Scanner next = end;
        size == 1 && symbol != "%" && next.eat_any({"-", "'", "’", "&", "."}) && !next.letters().empty())
      break;
    if (Scanner next = end; !ends_token(end) && !eat_dash(next)) break;
    s = end;
    return found->second;
  }
  return std::nullopt;
}

}  // namespace kinevox
