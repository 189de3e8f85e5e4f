#pragma once

// What a grade is worth, and who may see which part of it.

#include <vector>

#include "sim/v1/contest.pb.h"
#include "sim/v1/contest_service.pb.h"

namespace sim::spec {

/// Sets `seconds` and `spread` from `run_seconds`.
void summarise_times(v1::ProblemResult& result);

/// Sets what follows from the contest as it is now: points, seconds, `outdated`, and which problems are hidden.
void score(v1::Entry& entry, const v1::Contest& contest);

/// Leaves only the verdict, time and points of each hidden problem, in the earlier grades too.
void redact(v1::Entry& entry);

/// Without its logs and earlier grades.
v1::Entry outline_of(v1::Entry entry);

/// Whether a scored entry has a grade that counts.
bool counts(const v1::Entry& entry);

/// Whether it has no grade on the present problems, or one that was to be replaced and has not been.
bool needs_grading(const v1::Entry& entry);

/// Of two scored entries: one that counts goes first; then the more points, ACCEPTED, the faster, and the earlier.
bool is_better(const v1::Entry& first, const v1::Entry& second);

/// From scored entries.
std::vector<v1::Leaderboard::Row> rank(std::vector<v1::Entry> entries);

}  // namespace sim::spec
