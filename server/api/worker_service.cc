#include "kernels/core/stopwatch.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"
#include "server/api/failures.h"
#include "server/api/handler.h"
#include "server/check/checker.h"
#include "server/config/settings.h"
#include "server/grader/grading.h"
#include "server/preview/live_previews.h"
#include "server/queue/job_queue.h"
#include "server/store/array_stores.h"
#include "server/store/collector.h"
#include "server/store/tuning_store.h"
#include "sim/worker/v1/worker_service.grpc.pb.h"

namespace sim {
namespace {

namespace api = worker::v1;

constexpr std::chrono::seconds kLeaseWait{10};

spec::Judgement judgement_of(const v1::Entry& grade) {
  spec::Judgement judgement{grade.verdict() == v1::Entry::ACCEPTED ? v1::Job::PASSED : v1::Job::MISMATCH, {}};
  judgement.check.set_message(v1::Entry::Verdict_Name(grade.verdict()));
  return judgement;
}

class WorkerService final : public api::WorkerService::Service {
 public:
  WorkerService(const Parts& parts, bool is_local) : parts_(parts), is_local_(is_local) {}

  grpc::Status Lease(grpc::ServerContext* context, const api::LeaseRequest* request,
                     api::LeaseResponse* response) override {
    return handle_worker(context, parts_, is_local_, request->worker_id(), [&] {
      *response = parts_.queue.lease(request->worker_id(), kLeaseWait);
      if (response->has_grading()) add_task(*response);
      if (const std::optional<v1::Job> job =
              response->has_problem() ? parts_.queue.wanted(response->attempt()) : std::nullopt) {
        *response->mutable_tunings() = parts_.tunings.all();
        if (is_local_) response->set_array_folder(as_utf8(parts_.arrays.of(job->owner()).folder().string()));
      }
      response->set_checkpoint_seconds(parts_.settings.checkpoint_seconds);
      response->set_snapshot_bytes(parts_.settings.limits.snapshot_bytes());
      if (const v1::Limits& limits = parts_.settings.limits; limits.has_job_seconds() && response->has_problem()) {
        const double own = response->problem().time_limit_seconds();
        response->mutable_problem()->set_time_limit_seconds(own > 0 ? std::min(own, limits.job_seconds())
                                                                    : limits.job_seconds());
      }
    });
  }

  grpc::Status Heartbeat(grpc::ServerContext* context, const api::HeartbeatRequest* request,
                         api::Receipt* response) override {
    return handle_worker(context, parts_, is_local_, request->attempt().worker_id(), [&] {
      response->set_stop(!parts_.queue.heartbeat(*request));
      if (response->stop()) return;
      const std::string& job_id = request->attempt().job_id();
      if (request->has_preview()) parts_.live_previews.post(job_id, request->preview());
      if (const auto view = parts_.live_previews.next_view(job_id)) *response->mutable_wanted_view() = *view;
    });
  }

  grpc::Status ReportSnapshot(grpc::ServerContext* context, const api::ReportSnapshotRequest* request,
                              api::Receipt* response) override {
    return record(context, request->attempt(), [&] { response->set_stop(!parts_.queue.add_snapshot(*request)); });
  }

  grpc::Status ReportCheckpoint(grpc::ServerContext* context, const api::ReportCheckpointRequest* request,
                                api::Receipt* response) override {
    return record(context, request->attempt(), [&] { response->set_stop(!parts_.queue.add_checkpoint(*request)); });
  }

  grpc::Status ReportOutcome(grpc::ServerContext* context, const api::ReportOutcomeRequest* request,
                             api::Receipt* /*response*/) override {
    return record(context, request->attempt(), [&] {
      parts_.tunings.remember(request->kernels());
      api::ReportOutcomeRequest outcome = *request;
      const spec::Judgement judgement = check(outcome);
      parts_.queue.finish(outcome, judgement);
    });
  }

 private:
  // After a report, each array that the worker has uploaded is used by the job, or never will be.
  grpc::Status record(grpc::ServerContext* context, const api::Attempt& attempt, const std::function<void()>& report) {
    return handle_worker(context, parts_, is_local_, attempt.worker_id(), [&] {
      report();
      parts_.collector.collect_after(worker_holder(attempt.worker_id()));
    });
  }

  // Or fails the job, and leaves the lease empty.
  void add_task(api::LeaseResponse& lease) const try {
    *lease.mutable_task() = task_for(parts_, lease.grading());
  } catch (const std::exception& exception) {
    api::ReportOutcomeRequest outcome;
    *outcome.mutable_attempt() = lease.attempt();
    *outcome.mutable_error() = spec::to_message(as_server_error(exception));
    parts_.queue.finish(outcome, {});
    lease.Clear();
  }

  // A reference that cannot be used fails the job, which keeps its fields.
  spec::Judgement check(api::ReportOutcomeRequest& outcome) const {
    const std::optional<v1::Job> job = parts_.queue.wanted(outcome.attempt());
    if (!job || outcome.has_error() || outcome.has_built()) return {};
    if (outcome.has_grade()) return judgement_of(outcome.grade());
    try {
      const Stopwatch checking;
      spec::Judgement judgement = parts_.checker.check(*job, outcome.fields());
      outcome.mutable_timings()->set_check_seconds(checking.seconds());
      return judgement;
    } catch (const std::exception& exception) {
      *outcome.mutable_error() = spec::to_message(as_server_error(exception));
      return {};
    }
  }

  Parts parts_;
  bool is_local_;
};

}  // namespace

std::unique_ptr<grpc::Service> make_worker_service(const Parts& parts) {
  return std::make_unique<WorkerService>(parts, /*is_local=*/false);
}

std::unique_ptr<grpc::Service> make_local_worker_service(const Parts& parts) {
  return std::make_unique<WorkerService>(parts, /*is_local=*/true);
}

}  // namespace sim
