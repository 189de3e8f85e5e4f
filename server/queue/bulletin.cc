#include "server/queue/bulletin.h"

#include <utility>

#include "kernels/core/fail.h"

namespace sim {

Bulletin::Reader::Reader(Bulletin& bulletin, const std::string& job_id) : bulletin_(bulletin) {
  const std::scoped_lock lock(bulletin_.mutex_);
  topic_ = bulletin_.topics_.try_emplace(job_id).first;
  ++topic_->second.readers;
  changes_ = topic_->second.changes;
  reports_ = topic_->second.reports;
}

Bulletin::Reader::~Reader() {
  const std::scoped_lock lock(bulletin_.mutex_);
  if (--topic_->second.readers == 0) bulletin_.topics_.erase(topic_);
}

std::optional<v1::Progress> Bulletin::Reader::await(std::chrono::milliseconds timeout) {
  std::unique_lock lock(bulletin_.mutex_);
  Topic& topic = topic_->second;
  topic.posted.wait_for(lock, timeout,
                        [&] { return bulletin_.closed_ || topic.changes != changes_ || topic.reports != reports_; });
  if (bulletin_.closed_) fail(Reason::kUnreachable, "the server is shutting down");
  const bool changed = std::exchange(changes_, topic.changes) != topic.changes;
  const bool reported = std::exchange(reports_, topic.reports) != topic.reports;
  return reported && !changed ? std::optional(topic.progress) : std::nullopt;
}

void Bulletin::post_change(const std::string& job_id) {
  const std::scoped_lock lock(mutex_);
  const auto found = topics_.find(job_id);
  if (found == topics_.end()) return;
  ++found->second.changes;
  found->second.posted.notify_all();
}

void Bulletin::post_progress(const std::string& job_id, const v1::Progress& progress) {
  const std::scoped_lock lock(mutex_);
  const auto found = topics_.find(job_id);
  if (found == topics_.end()) return;
  ++found->second.reports;
  found->second.progress = progress;
  found->second.posted.notify_all();
}

void Bulletin::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  for (auto& [job_id, topic] : topics_) topic.posted.notify_all();
}

}  // namespace sim
