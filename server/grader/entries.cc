// Seeing, ranking and disqualifying entries.

#include "server/grader/entries.h"

#include <spdlog/spdlog.h>

#include "proto/spec/entries.h"
#include "server/queue/job_queue.h"
#include "server/store/array_stores.h"
#include "server/store/paging.h"

namespace sim {
namespace {

constexpr std::size_t kMostReasonBytes = 1000;

v1::Entry present(v1::Entry entry, const v1::Contest& contest, const Caller& caller) {
  spec::score(entry, contest);
  if (!teaches(caller, contest)) spec::redact(entry);
  return entry;
}

}  // namespace

std::pair<StoredEntry, v1::Contest> visible_entry(const Parts& parts, const Caller& caller, const std::string& id) {
  StoredEntry stored = parts.contests.get_entry(id);
  v1::Contest contest = parts.contests.get(stored.entry().contest()).contest();
  if (!teaches(caller, contest) && !caller.is_called(stored.entry().student())) fail_without_entry(id);
  return {std::move(stored), std::move(contest)};
}

v1::Entry get_entry(const Parts& parts, const Caller& caller, const std::string& id) {
  const auto [stored, contest] = visible_entry(parts, caller, id);
  return present(stored.entry(), contest, caller);
}

v1::ListEntriesResponse list_entries(const Parts& parts, const Caller& caller, const v1::ListEntriesRequest& request) {
  const v1::Contest contest = visible_contest(parts, caller, request.contest()).contest();
  if (!request.student().empty() && !caller.is_called(request.student()))
    expect_teacher(caller, contest, "list another student's entries");
  std::int64_t after = read_page_token(request.page_token());
  const int size = page_size(request.page_size());
  v1::ListEntriesResponse page;
  std::size_t bytes = 0;
  parts.contests.for_each_entry(contest.name(), teaches(caller, contest) ? request.student() : caller.name, after,
                                [&](v1::Entry entry, std::int64_t place) {
                                  if (page.entries_size() == size || bytes > kMostPageBytes) {
                                    page.set_next_page_token(std::to_string(after));
                                    return false;
                                  }
                                  after = place;
                                  bytes +=
                                      (*page.add_entries() = present(std::move(entry), contest, caller)).ByteSizeLong();
                                  return true;
                                });
  return page;
}

v1::Leaderboard get_leaderboard(const Parts& parts, const Caller& caller, const v1::GetLeaderboardRequest& request) {
  const v1::Contest contest = visible_contest(parts, caller, request.contest()).contest();
  std::vector<v1::Entry> accepted;
  parts.contests.for_each_entry(contest.name(), "", 0, [&](v1::Entry entry, std::int64_t /*place*/) {
    spec::score(entry, contest);
    entry.clear_problems();
    if (entry.verdict() == v1::Entry::ACCEPTED) accepted.push_back(std::move(entry));
    return true;
  });
  const std::vector<v1::Leaderboard::Row> rows = spec::rank(std::move(accepted));
  const std::int64_t first = std::clamp<std::int64_t>(read_page_token(request.page_token()), 0, std::ssize(rows));
  const std::int64_t last = std::min<std::int64_t>(first + page_size(request.page_size()), std::ssize(rows));
  v1::Leaderboard page;
  page.mutable_rows()->Assign(rows.begin() + first, rows.begin() + last);
  if (last < std::ssize(rows)) page.set_next_page_token(std::to_string(last));
  return page;
}

void download_entry(const Parts& parts, const Caller& caller, const std::string& id,
                    const std::function<bool(const v1::EntryChunk&)>& write) {
  const worker::v1::StoredFile source = visible_entry(parts, caller, id).first.source();
  CheckedFile file = parts.arrays.of(source.owner()).open_bytes(source.array().digest());
  v1::EntryChunk chunk;
  for (std::int64_t offset = 0; offset < source.bytes(); offset += kChunkBytes) {
    chunk.mutable_data()->resize(std::min(kChunkBytes, source.bytes() - offset));
    file.read(offset, std::as_writable_bytes(std::span(*chunk.mutable_data())));
    if (!write(chunk)) return;
  }
}

v1::Entry disqualify_entry(const Parts& parts, const Caller& caller, const v1::DisqualifyEntryRequest& request) {
  expect_teacher(caller, visible_entry(parts, caller, request.id()).second, "disqualify an entry");
  const std::string reason = request.undo() ? "" : trim(request.reason());
  if (!request.undo() && (reason.empty() || reason.size() > kMostReasonBytes))
    refuse("reason: tell the student why, in up to {} bytes", kMostReasonBytes);
  parts.contests.together([&] {
    for (const v1::Entry& copy : parts.contests.copies_of(parts.contests.get_entry(request.id()).entry())) {
      StoredEntry stored = parts.contests.get_entry(copy.id());
      stored.mutable_entry()->set_disqualified(reason);
      parts.contests.put_entry(stored);
    }
  });
  spdlog::info("user={} {} entry {}", caller.name, request.undo() ? "reinstated" : "disqualified", request.id());
  return get_entry(parts, caller, request.id());
}

}  // namespace sim
