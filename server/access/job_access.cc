#include "server/access/job_access.h"

#include "server/grader/entries.h"
#include "server/queue/job_queue.h"

namespace sim {

v1::Job visible_job(const Parts& parts, const Caller& caller, const std::string& id) {
  if (const std::string owner = parts.queue.owner_of(id); owner.empty() || !caller.may_see(owner)) fail_without_job(id);
  return parts.queue.get(id);
}

bool reaches_job(const Parts& parts, const Caller& caller, const std::string& id, JobAccess needed) try {
  if (const std::string owner = parts.queue.owner_of(id); !owner.empty() && caller.may_see(owner)) return true;
  const v1::Contest contest = visible_entry(parts, caller, parts.queue.get(id).grading().entry_id()).second;
  if (needed > (teaches(caller, contest) ? JobAccess::kChange : JobAccess::kWatch))
    fail(Reason::kPermissionDenied, "job {} is another user's", id);
  return true;
} catch (const Error& error) {
  if (error.reason() != Reason::kNotFound) throw;
  return false;
}

void expect_job_access(const Parts& parts, const Caller& caller, const std::string& id, JobAccess needed) {
  if (!reaches_job(parts, caller, id, needed)) fail_without_job(id);
}

}  // namespace sim
