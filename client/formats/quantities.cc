#include "client/formats/quantities.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim::client {
namespace {

constexpr double kMostAmount = 1e18;

std::optional<double> amount_of(const std::string& given, const std::map<std::string, double>& units) {
  const std::string text = lower_case(trim(given));
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const auto unit = units.find(trim(text.substr(end - text.data())));
  if (error != std::errc{} || unit == units.end()) return std::nullopt;
  const double amount = number * unit->second;
  return amount >= 0 && amount <= kMostAmount ? std::optional(amount) : std::nullopt;
}

}  // namespace

std::int64_t parse_bytes(const std::string& text) {
  std::map<std::string, double> units = {{"b", 1}};
  for (int power = 1; const std::string prefix : {"k", "m", "g", "t", "p"}) {
    units[prefix] = units[prefix + "ib"] = std::pow(1024, power);
    units[prefix + "b"] = std::pow(1000, power++);
  }
  if (trim(text) == "0") return 0;
  if (const std::optional<double> bytes = amount_of(text, units)) return std::llround(*bytes);
  refuse("{} is not a size with its unit, such as 50G or 1.5 TiB", quote(as_utf8(text)));
}

double parse_seconds(const std::string& text) {
  if (std::ranges::count(text, ':') == 2) {  // with one colon, it could be hours or minutes
    const std::size_t first = text.find(':');
    const std::size_t last = text.rfind(':');
    const auto hours = amount_of(text.substr(0, first), {{"", 3600}});
    const auto minutes = amount_of(text.substr(first + 1, last - first - 1), {{"", 60}});
    const auto seconds = amount_of(text.substr(last + 1), {{"", 1}});
    if (hours && minutes && seconds) return *hours + *minutes + *seconds;
  }
  if (const auto seconds = amount_of(text, {{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}}))
    return *seconds;
  refuse("{} is not a time, such as 90s, 15m, 2h, 1.5d or 01:30:00", quote(as_utf8(text)));
}

}  // namespace sim::client
