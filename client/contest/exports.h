#pragma once

// Grades in the formats of other programs.

#include <string>
#include <vector>

#include "sim/v1/contest.pb.h"
#include "sim/v1/entry.pb.h"

namespace sim::client {

/// Each student's best entry, by name. One of the contest's students who has none gets an entry with only that name.
std::vector<v1::Entry> best_entries(const v1::Contest& contest, const std::vector<v1::Entry>& entries);

/// In a word: its verdict, or why it has none that counts.
std::string standing_of(const v1::Entry& entry);

/// A row for each entry.
std::string to_csv(const v1::Contest& contest, const std::vector<v1::Entry>& entries);

/// A test suite for each entry, and a test case for each problem.
std::string to_junit(const v1::Contest& contest, const std::vector<v1::Entry>& entries);

/// A results.json. The student will see it, so it tells nothing more of a hidden problem than the server would.
std::string to_gradescope(const v1::Contest& contest, v1::Entry entry);

}  // namespace sim::client
