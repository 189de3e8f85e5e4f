#include "client/snapshot_index.h"

#include <algorithm>
#include <fstream>

#include "client/formats/csv.h"
#include "client/result_files.h"
#include "kernels/core/fail.h"
#include "kernels/core/parse_number.h"

namespace sim::client {
namespace {

constexpr std::int64_t kMostIndexBytes = 64 << 20;

std::map<std::int64_t, double> parse_times(const std::string& table) {
  std::map<std::int64_t, double> times;
  const std::size_t delimiter = table.find_first_of(";\t");
  std::size_t columns = 2;
  for (CsvRow& row : parse_csv(table, delimiter == std::string::npos ? ',' : table[delimiter])) {
    if (row.cells[0].ends_with("step")) columns = row.cells.size();
    const auto step = parse_number<std::int64_t>(row.cells[0]);
    if (!step) continue;
    for (std::string& cell : row.cells) std::ranges::replace(cell, ',', '.');
    const auto time = row.cells.size() < 2 ? std::nullopt : parse_number<double>(row.cells[1]);
    if (!time || row.cells.size() > columns) refuse("line {} is not a step and its time", row.line);
    times[*step] = *time;
  }
  return times;
}

}  // namespace

SnapshotIndex::SnapshotIndex(const fs::path& folder) : file_(folder / kSnapshotFolder / kSnapshotIndexFile) {
  if (!fs::exists(file_)) return;
  const std::string table = read_file(file_, kMostIndexBytes);
  within(file_.string(), [&] { times_ = parse_times(table); });
}

// Only the first rewrites the file, and any that comes out of order.
void SnapshotIndex::add(std::int64_t step, double time) {
  const auto [line, is_new] = times_.emplace(step, time);
  const auto text_of = [](const auto& entry) { return fmt::format("{},{}\n", entry.first, entry.second); };
  if (!std::exchange(is_as_we_write_it_, true) || (is_new && std::next(line) != times_.end())) {
    std::string text = "step,time\n";
    for (const auto& entry : times_) text += text_of(entry);
    write_file(file_, text);
  } else if (is_new) {
    const std::uintmax_t whole_lines = fs::file_size(file_);
    if (std::ofstream(file_, std::ios::app) << text_of(*line) << std::flush) return;
    fs::resize_file(file_, whole_lines);  // half a line would read as another time
    fail_with_errno(file_);
  }
}

}  // namespace sim::client
