#include "client/simfiles/table_cells.h"

#include <algorithm>
#include <array>

#include "client/formats/csv.h"
#include "kernels/core/fail.h"
#include "kernels/core/parse_number.h"
#include "kernels/core/text.h"

namespace sim::simfiles {
namespace {

constexpr std::string_view kBlanks = " \t\r\x1a";
constexpr std::array<std::string_view, 8> kSpreadsheetErrors{"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",
                                                             "#NUM!", "#NAME?",  "#NULL!",  "#SPILL!"};

std::string_view without_blanks(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(kBlanks) + 1);
  return text.substr(std::min(text.find_first_not_of(kBlanks), text.size()));
}

std::vector<std::string> cells_between(std::string_view line, std::string_view delimiters) {
  std::vector<std::string> cells;
  for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
    end = line.find_first_of(delimiters, start);
    cells.emplace_back(without_blanks(line.substr(start, end - start)));
  }
  return cells;
}

// Such as 12,345 or 12.345.
bool could_group_thousands(std::string_view cell) {
  cell.remove_prefix(cell.find_first_not_of("+-"));
  const std::size_t mark = cell.find_first_of(",.");
  return mark >= 1 && mark <= 3 && cell[0] != '0' && cell.size() == mark + 4 &&
         cell.find_first_not_of("0123456789,.") == std::string::npos;
}

// With an ASCII minus, and without the groups of a number whose decimal mark shows what they are.
std::string as_typed(std::string cell) {
  constexpr std::string_view kMinusSign = "\u2212";
  for (std::size_t at = 0; (at = cell.find(kMinusSign)) != std::string::npos;) cell.replace(at, kMinusSign.size(), "-");
  const std::size_t decimal = cell.find_last_of(",.");
  if (decimal == std::string::npos) return cell;
  const char group = cell[decimal] == ',' ? '.' : ',';
  for (std::size_t end = decimal; end > 4 && cell[end - 4] == group; end -= 4) cell.erase(end - 4, 1);
  return cell;
}

}  // namespace

std::string_view content_of(std::string_view line) {
  const std::size_t hash = line.find('#');
  if (hash != std::string::npos && std::ranges::none_of(kSpreadsheetErrors, [&](std::string_view error) {
        return line.substr(hash).starts_with(error);
      }))
    line = line.substr(0, line.find('"') < hash ? std::string::npos : hash);
  return line.substr(0, line.find_last_not_of(kBlanks) + 1);
}

char delimiter_in(std::string_view line) {
  std::string bare;
  for (bool quoted = false; const char byte : line) {
    quoted = quoted != (byte == '"');
    if (!quoted) bare += byte;
  }
  if (bare.find(';') != std::string::npos) return ';';
  const std::vector<std::string> cells = cells_between(bare, ",");
  const auto has_blank = [](const std::string& cell) { return cell.find_first_of(kBlanks) != std::string::npos; };
  return cells.size() > 1 && std::ranges::none_of(cells, has_blank) ? ',' : ' ';
}

TableRow split_row(std::string_view line, char delimiter) {
  std::vector<std::string> cells;
  if (delimiter == ' ') {
    cells = cells_between(line, kBlanks);
    for (std::string& cell : cells) std::erase(cell, '"');
    std::erase(cells, "");
  } else if (const auto quotes = std::ranges::count(line, '"'); quotes == 0 || quotes % 2 == 1) {
    cells = cells_between(line, {&delimiter, 1});
  } else if (auto rows = client::parse_csv(std::string(line), delimiter); !rows.empty()) {
    cells = std::move(rows.front().cells);
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  const auto first = std::ranges::find_if_not(cells, &std::string::empty);
  const auto indent = static_cast<std::size_t>(first - cells.begin());
  cells.erase(cells.begin(), first);
  return {indent, std::move(cells)};
}

std::optional<double> NumberReader::read(std::string cell, int line) {
  std::optional<double> value = parse_number<double>(cell);
  if (!value) {
    cell = as_typed(std::move(cell));
    std::string plain = lower_case(cell);
    if (plain == "true" || plain == "false") return plain == "true" ? 1 : 0;
    if (plain.starts_with('+') && !plain.starts_with("+-")) plain.erase(0, 1);
    std::ranges::replace(plain, ',', '.');
    std::ranges::replace(plain, 'd', 'e');
    value = parse_number<double>(plain);
    if (!value) return std::nullopt;
  }
  if (cell.find_first_of(",.") == std::string::npos) return value;
  has_sure_decimals_ = has_sure_decimals_ || !could_group_thousands(cell);
  std::optional<Example>& example = cell.find(',') == std::string::npos ? with_point_ : with_comma_;
  if (!example) example = Example{std::move(cell), line};
  return value;
}

void NumberReader::expect_one_meaning(char delimiter) const {
  if (with_comma_ && with_point_) {
    refuse("line {} has {} and line {} has {}, so one mark may group thousands; save it without grouping",
           with_comma_->line, quote(with_comma_->cell), with_point_->line, quote(with_point_->cell));
  }
  // Semicolons come with decimal commas, and the other delimiters with points.
  const std::optional<Example>& unusual = delimiter == ';' ? with_point_ : with_comma_;
  if (unusual && !has_sure_decimals_) {
    refuse(
        "line {}: the {} in {} could mark decimals or thousands; save it with commas, decimal points and no grouping",
        unusual->line, delimiter == ';' ? "point" : "comma", quote(unusual->cell));
  }
}

}  // namespace sim::simfiles
