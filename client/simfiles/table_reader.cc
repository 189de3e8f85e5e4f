#include <ranges>

#include "client/simfiles/readers.h"
#include "client/simfiles/table_cells.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/text_format.h"

namespace sim::simfiles {
namespace {

constexpr std::int64_t kMostTableBytes = std::int64_t{1} << 30;

template <class Visit>
void for_each_line(std::string_view text, const Visit& visit) {
  int number = 0;
  for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
    end = text.find('\n', start);
    ++number;
    if (const std::string_view line = content_of(text.substr(start, end - start)); !line.empty()) visit(line, number);
  }
}

// From the last line of numbers, as titles have any punctuation.
char delimiter_of(std::string_view text) {
  std::string_view last;
  for_each_line(text, [&](std::string_view line, int /*number*/) {
    if (line.find_first_not_of(",; \t\"") != std::string::npos) last = line;
  });
  return delimiter_in(last);
}

bool is_heading(const TableRow& row) {
  const auto is_number = [](const std::string& cell) { return NumberReader().read(cell, 0).has_value(); };
  const bool starts_as_number = row.cells[0].find_first_of("0123456789+-.#") == 0 && row.cells[0] != "-";  // no unit
  return !starts_as_number && !is_number(row.cells[0]) &&
         2 * std::ranges::count_if(row.cells, is_number) < std::ssize(row.cells);
}

// As pandas numbers the columns of an array.
bool counts_from_zero(const TableRow& row) {
  return std::ranges::equal(row.cells, std::views::iota(std::size_t{0}, row.cells.size()), {}, {},
                            [](std::size_t number) { return std::to_string(number); });
}

class Table {
 public:
  explicit Table(std::string_view text) {
    const char delimiter = delimiter_of(text);
    for_each_line(text, [&](std::string_view line, int number) { add(split_row(line, delimiter), number); });
    if (values_.empty()) refuse("has no rows of numbers");
    numbers_.expect_one_meaning(delimiter);
    if (headings_ > 0 && headings_ + 1 == width_ && values_.size() > width_ && first_column_counts())
      drop_first_column();
  }

  /// With the grid's shape if it has the grid's values in their order.
  void write(const Shape& grid, Spool& spool) const {
    std::span<const double> values = values_;
    Shape shape = shape_of(values, grid);
    if (starts_with_count_ && shape != grid) {
      if (grid.empty() && width_ > 1)
        refuse("line {} could be values or the columns' numbers; start it with #, or write its 0 as 0.0", first_line_);
      if (!grid.empty() && shape_of(values.subspan(width_), grid) == grid) {
        values = values.subspan(width_);
        shape = grid;
      }
    }
    copy_bytes(std::as_bytes(values), spool.start({'f', sizeof(double)}, shape));
  }

 private:
  [[nodiscard]] Shape shape_of(std::span<const double> values, const Shape& grid) const {
    const auto columns = static_cast<std::int64_t>(width_);
    const Shape shape{std::ssize(values) / columns, columns};
    if (grid.size() == 3 && (shape == Shape{grid[0] * grid[1], grid[2]} || shape == Shape{grid[0], grid[1] * grid[2]}))
      return grid;
    return fit_to_grid(shape[0] == 1 || shape[1] == 1 ? Shape{std::ssize(values)} : shape, grid);
  }

  void add(TableRow row, int line) {
    if (row.cells.empty()) return;
    if (values_.empty() && is_heading(row)) {
      headings_ = row.cells.size();
      return;
    }
    if (starts_with_count_ && values_.size() == width_ && row.cells.size() == width_ + 1 && row.cells[0] == "0") {
      headings_ = width_;
      values_.clear();
    }
    if (values_.empty()) {
      starts_with_count_ = headings_ == 0 && counts_from_zero(row);
      width_ = row.cells.size();
      indent_ = row.indent;
      first_line_ = line;
    }
    if (row.indent != indent_)
      refuse("line {}, column {} is empty", row.indent > indent_ ? line : first_line_,
             std::min(row.indent, indent_) + 1);
    for (std::size_t column = row.indent; const std::string& cell : row.cells)
      values_.push_back(read(cell, line, ++column));
    if (row.cells.size() != width_) {
      refuse("line {} has {}, and line {} has {}", line, count_of(std::ssize(row.cells), "value"), first_line_, width_);
    }
  }

  double read(const std::string& cell, int line, std::size_t column) {
    if (const std::optional<double> value = numbers_.read(cell, line)) return *value;
    if (cell.empty()) refuse("line {}, column {} is empty", line, column);
    refuse("line {}, column {}: {} is not a number", line, column, quote(cell));
  }

  [[nodiscard]] bool first_column_counts() const {
    double expected = values_[0] == 1 ? 1 : 0;
    for (std::size_t at = 0; at < values_.size(); at += width_) {
      if (values_[at] != expected++) return false;
    }
    return true;
  }

  void drop_first_column() {
    std::size_t kept = 0;
    for (std::size_t at = 0; at < values_.size(); ++at) {
      if (at % width_ != 0) values_[kept++] = values_[at];
    }
    values_.resize(kept);
    --width_;
  }

  NumberReader numbers_;
  std::vector<double> values_;
  std::size_t headings_ = 0;  // in the last line of them
  std::size_t width_ = 0;
  std::size_t indent_ = 0;
  int first_line_ = 0;
  bool starts_with_count_ = false;
};

}  // namespace

void read_table(const fs::path& path, const Shape& grid, Spool& spool) {
  const InputFile file(path);
  if (file.size() > kMostTableBytes)
    refuse("has {}, and a table may have {}; save it as .npy", format_size(file.size()), format_size(kMostTableBytes));
  Table(spec::as_text(file.read_text(0, file.size()))).write(grid, spool);
}

}  // namespace sim::simfiles
