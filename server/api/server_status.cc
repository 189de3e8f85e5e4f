#include "server/api/server_status.h"

#include <unistd.h>

#include <set>

#include "kernels/core/text.h"
#include "kernels/core/version.h"
#include "server/access/users.h"
#include "server/config/settings.h"
#include "server/queue/job_queue.h"
#include "server/slurm/allocator.h"
#include "server/store/quotas.h"

namespace sim {
namespace {

void hide_other_users(const Caller& caller, v1::ServerStatus& status) {
  for (v1::WorkerStatus& worker : *status.mutable_workers()) {
    if (caller.may_see(worker.job_owner())) continue;
    worker.clear_job_id();
    worker.clear_job_name();
    worker.clear_job_owner();
    worker.clear_job_fraction_done();
  }
  std::map<v1::Device::Kind, v1::UserQueue*> others;
  for (const v1::UserQueue& queue : std::exchange(*status.mutable_queues(), {})) {
    if (caller.may_see(queue.owner())) {
      *status.add_queues() = queue;
      continue;
    }
    v1::UserQueue*& sum = others[queue.kind()];
    if (sum == nullptr) sum = status.add_queues();
    sum->set_kind(queue.kind());
    sum->set_running(sum->running() + queue.running());
    sum->set_queued(sum->queued() + queue.queued());
  }
}

void add_damage(const Parts& parts, const Caller& caller, v1::ServerStatus& status) {
  constexpr int kMostJobs = 20;
  std::set<std::string> jobs;
  for (const ArrayStore* store : parts.arrays.all()) {
    if (!caller.may_see(store->owner())) continue;
    for (const std::string& digest : store->damaged()) {
      status.set_damaged_arrays(status.damaged_arrays() + 1);
      const int room = kMostJobs - static_cast<int>(jobs.size());
      for (std::string& id : parts.collector.ledger().users_of(store->owner(), digest, room))
        jobs.insert(std::move(id));
    }
  }
  status.mutable_damaged_jobs()->Assign(jobs.begin(), jobs.end());
}

}  // namespace

void look_at_data_folder(const Parts& parts) {
  parts.queue.set_data_problem(as_utf8(parts.database.is_damaged()
                                           ? parts.database.path().string() + " is damaged; restore it from a backup"
                                           : parts.data.problem()));
}

v1::ServerStatus status_for(const Parts& parts, const Caller& caller) {
  look_at_data_folder(parts);
  v1::ServerStatus status = parts.queue.status();
  hide_other_users(caller, status);
  status.set_version(version());
  status.set_pid(::getpid());
  status.set_data_folder(as_utf8(parts.data.root().string()));
  status.set_free_disk_bytes(parts.data.disk().free_bytes());
  status.set_stored_bytes(parts.collector.ledger().used_bytes());
  add_damage(parts, caller, status);
  *status.mutable_slurm() = parts.allocator.status();
  *status.mutable_limits() = parts.settings.limits;
  v1::User& user = *status.mutable_caller() = parts.users.get(caller.name);
  if (caller.name != spec::kLocalUser) user.set_stored_bytes(parts.quotas.used_bytes(caller.name));
  return status;
}

}  // namespace sim
