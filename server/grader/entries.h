#pragma once

// What the calls of ContestService do to entries.

#include <functional>
#include <string>

#include "server/grader/contests.h"

namespace sim {

/// `read` gives the messages of a call, and returns false after the last.
v1::Entry submit_entry(const Parts& parts, const Caller& caller,
                       const std::function<bool(v1::SubmitEntryRequest&)>& read);
v1::Entry regrade_entry(const Parts& parts, const Caller& caller, const v1::RegradeEntryRequest& request);

/// Whole, with its contest. Throws kNotFound unless it is the caller's own, or they teach the contest.
std::pair<StoredEntry, v1::Contest> visible_entry(const Parts& parts, const Caller& caller, const std::string& id);

v1::Entry get_entry(const Parts& parts, const Caller& caller, const std::string& id);
v1::ListEntriesResponse list_entries(const Parts& parts, const Caller& caller, const v1::ListEntriesRequest& request);
v1::Leaderboard get_leaderboard(const Parts& parts, const Caller& caller, const v1::GetLeaderboardRequest& request);
/// Until `write` returns false.
void download_entry(const Parts& parts, const Caller& caller, const std::string& id,
                    const std::function<bool(const v1::EntryChunk&)>& write);
v1::Entry disqualify_entry(const Parts& parts, const Caller& caller, const v1::DisqualifyEntryRequest& request);

}  // namespace sim
