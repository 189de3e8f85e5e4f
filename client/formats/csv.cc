#include "client/formats/csv.h"

#include <fmt/ranges.h>
#include <tao/pegtl.hpp>

#include <charconv>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim::client {
namespace {

namespace peg = tao::pegtl;

struct Sheet {
  char delimiter;
  std::vector<CsvRow> rows{};
  std::string cell{};
  std::vector<std::string> cells{};
};

struct Delimiter {
  using rule_t = Delimiter;
  using subs_t = peg::empty_list;

  template <peg::apply_mode, peg::rewind_mode, template <class...> class Action, template <class...> class Control,
            class Input>
  static bool match(Input& input, Sheet& sheet) {
    if (input.empty() || input.peek_char() != sheet.delimiter) return false;
    input.bump();
    return true;
  }
};

struct Quote : peg::one<'"'> {};
struct QuotedByte : peg::sor<peg::two<'"'>, peg::not_one<'"'>> {};
struct Unclosed : peg::until<peg::eof> {};
struct Opening : peg::seq<peg::star<peg::one<' '>>, Quote> {};
struct Quoted
    : peg::seq<Opening, peg::sor<peg::seq<peg::at<peg::star<peg::sor<peg::two<'"'>, peg::not_one<'"'>>>, Quote>,
                                          peg::star<QuotedByte>, Quote>,
                                 Unclosed>> {};
struct Bare : peg::star<peg::not_at<Delimiter>, peg::not_one<'\n'>> {};
struct Cell : peg::seq<peg::opt<Quoted>, Bare> {};
struct Line : peg::list<Cell, Delimiter> {};
struct Lines : peg::list<Line, peg::one<'\n'>> {};

template <class Rule>
struct Collect {};

template <>
struct Collect<QuotedByte> {
  static void apply(const auto& input, Sheet& sheet) { sheet.cell += input.peek_char(); }
};

template <>
struct Collect<Unclosed> {
  static void apply(const auto& input, Sheet& /*sheet*/) {
    refuse("line {}: a quote is never closed", input.position().line);
  }
};

template <>
struct Collect<Bare> {
  static void apply(const auto& input, Sheet& sheet) {
    sheet.cells.push_back(trim(std::exchange(sheet.cell, {}) + input.string()));
  }
};

template <>
struct Collect<Line> {
  static void apply(const auto& input, Sheet& sheet) {
    while (!sheet.cells.empty() && sheet.cells.back().empty()) sheet.cells.pop_back();
    if (!sheet.cells.empty())
      sheet.rows.push_back({static_cast<int>(input.position().line), std::exchange(sheet.cells, {})});
  }
};

bool is_number(const std::string& text) {
  double value = 0;
  const char* end = text.data() + text.size();
  return text.find_first_not_of("0123456789+-.eE") == std::string::npos &&
         std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value).ptr == end;
}

// Spreadsheets in many languages split at semicolons, so those are quoted too.
std::string format_cell(const std::string& given) {
  std::string text = printable(as_utf8(given));
  if (trim(text).find_first_of("=+-@") == 0 && !is_number(text)) text.insert(0, "'");
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char byte : text) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + '"';
}

}  // namespace

std::vector<CsvRow> parse_csv(const std::string& text, char delimiter) {
  Sheet sheet{delimiter};
  peg::parse<Lines, Collect>(peg::memory_input(text, ""), sheet);
  return std::move(sheet.rows);
}

std::string format_csv_row(const std::vector<std::string>& cells) {
  std::vector<std::string> safe(cells.size());
  std::ranges::transform(cells, safe.begin(), format_cell);
  return fmt::format("{}\n", fmt::join(safe, ","));
}

}  // namespace sim::client
