#include "client/formats/user_list.h"

#include <algorithm>
#include <map>
#include <set>

#include "client/formats/csv.h"
#include "client/formats/quantities.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/text_format.h"
#include "proto/spec/users.h"

namespace sim::client {
namespace {

enum class Column : std::uint8_t { kOther, kName, kFullName, kAdmin, kQuota };

constexpr std::int64_t kMostListBytes = 8 << 20;
constexpr int kMostTitleLines = 100;

std::string plain_heading(std::string heading) {
  std::erase_if(heading, [](char byte) { return byte == ' ' || byte == '_' || byte == '-'; });
  return lower_case(heading);
}

// Beside a column of logins, "name" is the person's.
std::vector<Column> columns_of(const CsvRow& header, const std::string& name_column) {
  using enum Column;
  std::map<std::string, Column> known = {{"user", kName},         {"username", kName}, {"login", kName},
                                         {"fullname", kFullName}, {"admin", kAdmin},   {"quota", kQuota}};
  if (!name_column.empty()) {
    std::erase_if(known, [](const auto& entry) { return entry.second == kName; });
    known[plain_heading(name_column)] = kName;
  }
  std::vector<std::string> headings(header.cells.size());
  std::ranges::transform(header.cells, headings.begin(), plain_heading);
  const auto has = [&](Column column) {
    return std::ranges::any_of(headings,
                               [&](const auto& word) { return known.contains(word) && known.at(word) == column; });
  };
  const Column beside_logins = has(kFullName) ? kOther : kFullName;
  known.emplace("name", has(kName) || !name_column.empty() ? beside_logins : kName);
  std::vector<Column> columns(headings.size());
  std::ranges::transform(headings, columns.begin(),
                         [&](const std::string& word) { return known.contains(word) ? known.at(word) : kOther; });
  return columns;
}

// From the header on, which is the first row that has a column of names. Titles may come before it.
std::vector<CsvRow> find_table(const std::string& text, const std::string& name_column) {
  std::size_t start = 0;
  for (int line = 1; start < text.size() && line <= kMostTitleLines; ++line) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    std::string words = text.substr(start, end - start);
    std::erase(words, '"');
    for (const char delimiter : {',', ';', '\t'}) {
      const std::vector<CsvRow> header = parse_csv(words, delimiter);
      if (!header.empty() && std::ranges::count(columns_of(header.front(), name_column), Column::kName) > 0)
        return parse_csv(std::string(line - 1, '\n') + text.substr(start), delimiter);
    }
    start = end + 1;
  }
  if (!name_column.empty()) refuse("no row has the heading {}", quote(as_utf8(name_column)));
  refuse("no row has the heading `name`; start with one, such as name,full_name,admin,quota, or give --name-column");
}

bool parse_yes_or_no(const std::string& text) {
  const std::string word = lower_case(text);
  if (std::set<std::string>{"yes", "y", "true", "1", "x"}.contains(word)) return true;
  if (std::set<std::string>{"no", "n", "false", "0"}.contains(word)) return false;
  refuse("admin: expected yes or no, not {}", quote(as_utf8(text)));
}

v1::UserSettings user_in(const CsvRow& row, const std::vector<Column>& columns) {
  if (row.cells.size() > columns.size()) {
    refuse("it has {} cells, and the header {}; put quotes around a cell that has the delimiter", row.cells.size(),
           columns.size());
  }
  v1::UserSettings user;
  for (std::size_t i = 0; i < row.cells.size(); ++i) {
    const std::string& cell = row.cells[i];
    if (cell.empty()) continue;
    if (columns[i] == Column::kName) user.set_name(cell);
    if (columns[i] == Column::kFullName) user.set_full_name(cell);
    if (columns[i] == Column::kAdmin) user.set_admin(parse_yes_or_no(cell));
    if (columns[i] == Column::kQuota) user.set_quota_bytes(within("quota", [&] { return parse_bytes(cell); }));
  }
  if (user.name().empty()) refuse("it has no name");
  spec::check_user(user);
  return user;
}

std::vector<std::string> other_headings(const CsvRow& header, const std::vector<Column>& columns) {
  std::vector<std::string> others;
  std::map<Column, std::string> seen;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::string& heading = header.cells[i];
    if (columns[i] == Column::kOther) {
      if (!heading.empty()) others.push_back(as_utf8(heading));
    } else if (const auto [first, is_new] = seen.emplace(columns[i], heading); !is_new) {
      refuse("line {}: the columns {} and {} mean the same; keep one", header.line, quote(first->second),
             quote(heading));
    }
  }
  return others;
}

}  // namespace

UserList parse_user_list(const std::string& bytes, const std::string& name_column) {
  const std::vector<CsvRow> rows = find_table(spec::as_text(bytes), name_column);
  if (rows.size() < 2) refuse("it has no users below its header");
  const std::vector<Column> columns = columns_of(rows.front(), name_column);
  UserList list{{}, other_headings(rows.front(), columns)};
  std::map<std::string, int> lines;
  for (const CsvRow& row : rows) {
    if (row.cells == rows.front().cells) continue;
    within(fmt::format("line {}", row.line), [&] {
      const v1::UserSettings& user = list.users.emplace_back(user_in(row, columns));
      if (const auto [first, is_new] = lines.emplace(lower_case(user.name()), row.line); !is_new)
        refuse("{} is on line {} too", user.name(), first->second);
      if (std::ssize(list.users) > spec::kMaxUsersAtOnce) refuse("the limit is {} users a file", spec::kMaxUsersAtOnce);
    });
  }
  return list;
}

UserList read_user_list(const fs::path& file, const std::string& name_column) {
  const std::string bytes = read_file(file, kMostListBytes);
  return within(file.string(), [&] { return parse_user_list(bytes, name_column); });
}

}  // namespace sim::client
