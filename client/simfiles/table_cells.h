#pragma once

// The lines and numbers of a table, as NumPy, pandas, R, Fortran and spreadsheets write them.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sim::simfiles {

/// Without its comment, and the space at its end.
std::string_view content_of(std::string_view line);

/// A semicolon, a comma, or a space for any white space. Takes a line of numbers.
char delimiter_in(std::string_view line);

struct TableRow {
  std::size_t indent = 0;  ///< empty cells before the others
  std::vector<std::string> cells{};
};

/// Without empty cells at either end.
TableRow split_row(std::string_view line, char delimiter);

/// Reads cells, and notes how they mark decimals.
class NumberReader {
 public:
  [[nodiscard]] std::optional<double> read(std::string cell, int line);
  /// Refuses a table whose commas or points could also group thousands.
  void expect_one_meaning(char delimiter) const;

 private:
  struct Example {
    std::string cell;
    int line;
  };

  std::optional<Example> with_comma_;
  std::optional<Example> with_point_;
  bool has_sure_decimals_ = false;
};

}  // namespace sim::simfiles
