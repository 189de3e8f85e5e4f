#include "proto/spec/messages.h"
#include "server/api/handler.h"
#include "server/check/checker.h"
#include "server/queue/job_queue.h"
#include "sim/worker/v1/worker_service.grpc.pb.h"

namespace sim {
namespace {

namespace api = worker::v1;

constexpr std::chrono::seconds kLeaseWait{10};

class WorkerService final : public api::WorkerService::Service {
 public:
  explicit WorkerService(const Parts& parts) : parts_(parts) {}

  grpc::Status Lease(grpc::ServerContext* context, const api::LeaseRequest* request,
                     api::LeaseResponse* response) override {
    return handle(context, [&] {
      const std::optional<v1::Job> job = parts_.queue.lease(request->worker_id(), kLeaseWait);
      if (!job) return;
      response->mutable_attempt()->set_job_id(job->id());
      response->mutable_attempt()->set_number(job->attempts());
      *response->mutable_problem() = job->problem();
    });
  }

  grpc::Status Heartbeat(grpc::ServerContext* context, const api::HeartbeatRequest* request,
                         api::Receipt* response) override {
    return handle(context, [&] { response->set_stop(!parts_.queue.heartbeat(*request)); });
  }

  grpc::Status ReportSnapshot(grpc::ServerContext* context, const api::ReportSnapshotRequest* request,
                              api::Receipt* response) override {
    return handle(context, [&] { response->set_stop(!parts_.queue.add_snapshot(*request)); });
  }

  grpc::Status ReportOutcome(grpc::ServerContext* context, const api::ReportOutcomeRequest* request,
                             api::Receipt* /*response*/) override {
    return handle(context, [&] {
      api::ReportOutcomeRequest outcome = *request;
      const spec::Judgement judgement = check(outcome);
      parts_.queue.finish(outcome, judgement);
    });
  }

 private:
  // A reference that cannot be used fails the job, which keeps its fields.
  spec::Judgement check(api::ReportOutcomeRequest& outcome) const {
    const std::optional<v1::Job> job = parts_.queue.wanted(outcome.attempt());
    if (!job || outcome.has_error()) return {};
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
};

}  // namespace

std::unique_ptr<grpc::Service> make_worker_service(const Parts& parts) {
  return std::make_unique<WorkerService>(parts);
}

}  // namespace sim
