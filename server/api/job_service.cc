#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "server/access/job_access.h"
#include "server/access/users.h"
#include "server/api/group_submission.h"
#include "server/api/handler.h"
#include "server/api/job_queries.h"
#include "server/api/job_watch.h"
#include "server/api/stream_limit.h"
#include "server/api/submission.h"
#include "server/config/settings.h"
#include "server/queue/job_queue.h"
#include "server/store/collector.h"
#include "sim/v1/job_service.grpc.pb.h"

namespace sim {
namespace {

class JobService final : public v1::JobService::Service {
 public:
  explicit JobService(const Parts& parts) : parts_(parts) {}

  grpc::Status SubmitJob(grpc::ServerContext* context, const v1::SubmitJobRequest* request,
                         v1::Job* response) override {
    return handle(context, parts_, [&](const Caller& caller) { *response = submit_job(parts_, caller, *request); });
  }

  grpc::Status SubmitGroup(grpc::ServerContext* context, grpc::ServerReader<v1::SubmitGroupRequest>* reader,
                           v1::Job* response) override {
    return handle(context, parts_, [&](const Caller& caller) {
      const StreamLimit::Place place(parts_.transfers, caller.name);
      *response = submit_group(parts_, caller, reading_for(caller, parts_, reader));
    });
  }

  grpc::Status GetJob(grpc::ServerContext* context, const v1::GetJobRequest* request, v1::Job* response) override {
    return handle(context, parts_, [&](const Caller& caller) { *response = get_job(parts_, caller, *request); });
  }

  grpc::Status ListJobs(grpc::ServerContext* context, const v1::ListJobsRequest* request,
                        v1::ListJobsResponse* response) override {
    return handle(context, parts_, [&](const Caller& caller) { *response = list_jobs(parts_, caller, *request); });
  }

  grpc::Status CancelJob(grpc::ServerContext* context, const v1::CancelJobRequest* request,
                         v1::Job* response) override {
    return handle(context, parts_, [&](const Caller& caller) {
      expect_job_access(parts_, caller, request->id(), JobAccess::kChange);
      *response = parts_.queue.cancel(request->id(), "by " + caller.name);
    });
  }

  grpc::Status SetPriority(grpc::ServerContext* context, const v1::SetPriorityRequest* request,
                           v1::Job* response) override {
    return handle(context, parts_, [&](const Caller& caller) {
      expect_job_access(parts_, caller, request->id(), JobAccess::kChange);
      *response = parts_.queue.set_priority(request->id(), request->priority());
    });
  }

  grpc::Status ResumeJob(grpc::ServerContext* context, const v1::ResumeJobRequest* request,
                         v1::Job* response) override {
    return handle(context, parts_, [&](const Caller& caller) {
      const v1::Job earlier = visible_job(parts_, caller, request->id());
      *response =
          earlier.has_group() ? resume_group(parts_, caller, earlier, *request) : resume_job(parts_, earlier, *request);
    });
  }

  grpc::Status DeleteJob(grpc::ServerContext* context, const v1::DeleteJobRequest* request,
                         v1::DeleteJobResponse* /*response*/) override {
    return handle(context, parts_, [&](const Caller& caller) {
      const bool removed = reaches_job(parts_, caller, request->id(), JobAccess::kOwn) &&
                           parts_.queue.remove(request->id(), caller.name + " asked");
      if (!removed && !request->allow_missing()) fail_without_job(request->id());
      parts_.collector.collect_released();
    });
  }

  grpc::Status WatchJob(grpc::ServerContext* context, const v1::WatchJobRequest* request,
                        grpc::ServerWriter<v1::WatchJobResponse>* writer) override {
    return handle(context, parts_, [&](const Caller& caller) {
      expect_job_access(parts_, caller, request->id(), JobAccess::kWatch);
      const StreamLimit::Place place(watches_, caller.name);
      watch_job(parts_.queue, *request, writing_for(caller, parts_, writer));
    });
  }

  grpc::Status GetPreview(grpc::ServerContext* context, const v1::GetPreviewRequest* request,
                          v1::Preview* response) override {
    return handle(context, parts_, [&](const Caller& caller) { *response = get_preview(parts_, caller, *request); });
  }

 private:
  Parts parts_;
  StreamLimit watches_{"watches", parts_.settings.limits.open_watches()};
};

}  // namespace

std::unique_ptr<grpc::Service> make_job_service(const Parts& parts) { return std::make_unique<JobService>(parts); }

}  // namespace sim
