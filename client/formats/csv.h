#pragma once

#include <string>
#include <vector>

namespace sim::client {

struct CsvRow {
  int line;  ///< where it starts, from 1
  std::vector<std::string> cells;
};

/// RFC 4180, with any delimiter. Cells lose the space around them, rows their empty last cells, and empty rows are left
/// out. Refuses a quote that is never closed.
std::vector<CsvRow> parse_csv(const std::string& text, char delimiter);

/// One line. No cell can steer a terminal, or be taken for a formula by a spreadsheet: such a cell gets a leading
/// apostrophe, unless it is a number.
std::string format_csv_row(const std::vector<std::string>& cells);

}  // namespace sim::client
