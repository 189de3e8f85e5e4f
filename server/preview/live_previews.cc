#include "server/preview/live_previews.h"

#include <algorithm>

namespace sim {
namespace {

constexpr std::size_t kMostViewsOfAJob = 8;
constexpr double kForgetSeconds = 10;

}  // namespace

std::optional<v1::Preview> LivePreviews::latest(const std::string& job_id, const v1::Preview::View& view) {
  const std::scoped_lock lock(mutex_);
  Entries& entries = by_job_[job_id];
  auto entry = find(entries, view);
  if (entry == entries.end()) {
    if (entries.size() == kMostViewsOfAJob)
      entries.erase(std::ranges::max_element(entries, {}, [](const Entry& old) { return old.since_asked.seconds(); }));
    entry = entries.insert(entries.begin(), {view});
  }
  entry->since_asked.restart();
  entry->wanted = true;
  return entry->drawing;
}

void LivePreviews::post(const std::string& job_id, const v1::Preview& preview) {
  const std::scoped_lock lock(mutex_);
  Entries& entries = by_job_[job_id];
  const auto entry = find(entries, preview.view());
  if (entry == entries.end()) return;
  entry->drawing = preview;
  entry->wanted = false;
  entries.splice(entries.end(), entries, entry);
}

std::optional<v1::Preview::View> LivePreviews::next_view(const std::string& job_id) {
  const std::scoped_lock lock(mutex_);
  const auto job = by_job_.find(job_id);
  if (job == by_job_.end()) return std::nullopt;
  const auto entry = std::ranges::find_if(job->second, &Entry::wanted);
  return entry == job->second.end() ? std::nullopt : std::optional(entry->view);
}

void LivePreviews::tend() {
  const std::scoped_lock lock(mutex_);
  for (auto& [job_id, entries] : by_job_)
    entries.remove_if([](const Entry& entry) { return entry.since_asked.seconds() > kForgetSeconds; });
  std::erase_if(by_job_, [](const auto& job) { return job.second.empty(); });
}

LivePreviews::Entries::iterator LivePreviews::find(Entries& entries, const v1::Preview::View& view) {
  return std::ranges::find_if(entries, [&](const Entry& entry) {
    return entry.view.field() == view.field() && entry.view.slice() == view.slice();
  });
}

}  // namespace sim
