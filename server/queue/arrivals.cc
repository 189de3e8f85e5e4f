// The part of JobQueue that takes in new jobs.

#include <google/protobuf/util/message_differencer.h>

#include <random>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/job_results.h"
#include "server/queue/dependencies.h"
#include "server/queue/job_queue.h"
#include "server/queue/transitions.h"

namespace sim {
namespace {

// Starts with a letter, so that no tool takes it for a number, and has no characters that look alike.
std::string random_id() {
  constexpr std::string_view kAlphabet = "abcdefghjkmnpqrstuvwxyz23456789";
  constexpr std::size_t kLetters = 23;
  std::random_device random;
  std::string id(1, kAlphabet[random() % kLetters]);
  while (id.size() < 8) id += kAlphabet[random() % kAlphabet.size()];
  return id;
}

bool is_same_request(const v1::Job& first, const v1::Job& second) {
  if (first.has_group() || second.has_group()) return first.key() == second.key();
  if (first.has_grading() != second.has_grading() || first.grading().contest() != second.grading().contest())
    return false;
  return google::protobuf::util::MessageDifferencer::Equals(spec::without_result_arrays(first.problem()),
                                                            spec::without_result_arrays(second.problem()));
}

std::string introduction_of(const v1::Job& job) {
  return quote(job.name()) + (job.group_id().empty() ? "" : ", in group " + job.group_id()) +
         (job.resumed_from().empty() ? "" : ", resumed from " + job.resumed_from());
}

}  // namespace

std::optional<v1::Job> JobQueue::find_repeated(const v1::Job& job, const std::string& request_id) {
  const std::scoped_lock lock(mutex_);
  return load_repeated(job, request_id);
}

v1::Job JobQueue::admit(v1::Job job) {
  const std::scoped_lock lock(mutex_);
  pool_.expect_placeable(device_wanted_by(job), job);
  job.set_device_note(pool_.note_for(job));
  return job;
}

void JobQueue::expect_room(const std::string& owner, int jobs) {
  const std::scoped_lock lock(mutex_);
  scheduler_.expect_room(owner, jobs);
}

v1::Job JobQueue::submit(v1::Job job, const std::string& request_id, const std::function<void(const v1::Job&)>& also) {
  const std::scoped_lock lock(mutex_);
  if (auto earlier = load_repeated(job, request_id)) return std::move(*earlier);
  scheduler_.expect_room(job.owner(), 1);
  v1::Job queued;
  table_.together([&] {
    queued = record(job, request_id);
    if (also) also(queued);
  });
  announce(queued, introduction_of(queued));
  return present(std::move(queued));
}

v1::Job JobQueue::submit_group(v1::Job group, const std::vector<v1::Job>& members, const std::string& request_id) {
  const std::scoped_lock lock(mutex_);
  if (auto earlier = load_repeated(group, request_id)) return std::move(*earlier);
  scheduler_.expect_room(group.owner(), std::ssize(members));
  group.set_id(unused_id());
  group.mutable_group()->set_size(static_cast<int>(members.size()));
  set_create_time(group);
  std::vector<v1::Job> queued;
  table_.together([&] {
    queued.clear();
    table_.insert(group, request_id, {});
    for (v1::Job job : members) {
      job.set_group_id(group.id());
      queued.push_back(record(std::move(job), ""));
    }
  });
  for (const v1::Job& job : queued) announce(job, introduction_of(job));
  return present(std::move(group));
}

std::optional<v1::Job> JobQueue::load_repeated(const v1::Job& job, const std::string& request_id) {
  std::optional<v1::Job> earlier = table_.find_request(job.owner(), request_id);
  if (!earlier) return std::nullopt;
  if (!is_same_request(*earlier, job))
    fail(Reason::kAlreadyExists, "request_id {} was used for another problem", quote(request_id));
  return present(std::move(*earlier));
}

std::string JobQueue::unused_id() const {
  std::string id = random_id();
  while (!table_.owner_of(id).empty()) id = random_id();
  return id;
}

v1::Job JobQueue::record(v1::Job job, const std::string& request_id) {
  job.set_id(unused_id());
  if (job.grading().stage() == v1::Grading::BUILD && job.grading().entry_id().empty())
    job.mutable_grading()->set_entry_id(job.id());
  std::optional<JobTable::Checkpoint> checkpoint = table_.checkpoint(job.resumed_from());
  if (checkpoint) {
    checkpoint->clear_run_seconds();
    job.set_checkpoint_step(checkpoint->step());
    job.set_snapshot_count(checkpoint->snapshot_count());
  }
  enqueue(job);
  link_inputs(table_, job);
  table_.insert(job, request_id, checkpoint);
  return job;
}

}  // namespace sim
