#include "server/api/submission.h"

#include "kernels/core/fail.h"
#include "proto/spec/resume.h"
#include "server/check/checker.h"
#include "server/config/settings.h"
#include "server/queue/job_queue.h"
#include "server/store/collector.h"

namespace sim {
namespace {

constexpr std::size_t kMaxRequestIdBytes = 128;

class Submission {
 public:
  Submission(const Parts& parts, const v1::Problem& problem, const std::string& request_id)
      : parts_(parts), request_id_(request_id), spec_(spec::interpret(problem)) {
    if (request_id.size() > kMaxRequestIdBytes) refuse("request_id: the limit is {} bytes", kMaxRequestIdBytes);
    job_.set_name(problem.name());
    job_.set_owner(kLocalOwner);
    job_.set_key(spec_.key());
    job_.set_memory_bytes(spec_.memory_bytes());
    job_.set_result_bytes(spec_.stored_bytes());
    *job_.mutable_problem() = spec::with_choices(problem, spec_);
  }

  /// Ask before the checks of the server's state, which may have changed since the first request.
  [[nodiscard]] std::optional<v1::Job> repeated() const { return parts_.queue.find_repeated(job_, request_id_); }

  void continue_from(const v1::Job& earlier) {
    if (!spec::is_finished(earlier))
      fail(Reason::kWrongState, "job {} is {}; wait for it, or cancel it", earlier.id(),
           v1::Job::State_Name(earlier.state()));
    spec::expect_continuation(earlier, job_.problem());
    job_.set_resumed_from(earlier.id());
  }

  const v1::Job& admit() {
    const v1::Limits& limits = parts_.settings.limits;
    if (const std::int64_t cells = spec_.grid().cell_count(); cells > limits.cells())
      refuse("grid.cells: {} cells are more than the server's limit of {}", cells, limits.cells());
    parts_.checker.expect_checkable(job_.problem(), spec_);
    job_ = parts_.queue.admit(std::move(job_));
    spec_.limit_snapshots(limits.snapshot_bytes());
    parts_.data.disk().expect_room(job_.result_bytes(), "the job's result");
    return job_;
  }

  v1::Job enqueue() {
    Collector::Hold hold(parts_.collector);
    spec::for_each<v1::Array>(*job_.mutable_problem(), [&](const v1::Array& array, const std::string& path) {
      hold.add(array.digest());
      within(path, [&] { return parts_.arrays.open(spec::from_message(array)); });
    });
    v1::Job job = parts_.queue.submit(std::move(job_), request_id_);
    // From here on, deleting the job frees them.
    for (const StoredArray& input : spec::arrays_in(job.problem())) parts_.arrays.let_go(kClientsHolder, input.digest);
    return job;
  }

 private:
  const Parts& parts_;
  const std::string& request_id_;
  spec::Spec spec_;
  v1::Job job_;
};

}  // namespace

v1::Job submit_job(const Parts& parts, const v1::SubmitJobRequest& request) {
  Submission submission(parts, request.problem(), request.request_id());
  if (auto job = submission.repeated()) return std::move(*job);
  const v1::Job& admitted = submission.admit();
  return request.validate_only() ? admitted : submission.enqueue();
}

v1::Job resume_job(const Parts& parts, const v1::ResumeJobRequest& request) {
  const v1::Job earlier = parts.queue.get(request.id());
  Submission submission(parts, request.has_problem() ? request.problem() : earlier.problem(), request.request_id());
  if (auto job = submission.repeated()) return std::move(*job);
  submission.continue_from(earlier);
  submission.admit();
  return submission.enqueue();
}

}  // namespace sim
