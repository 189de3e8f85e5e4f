#include <charconv>
#include <limits>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "server/api/handler.h"
#include "server/api/job_watch.h"
#include "server/api/stream_limit.h"
#include "server/api/submission.h"
#include "server/config/settings.h"
#include "server/queue/job_queue.h"
#include "server/store/collector.h"
#include "sim/v1/job_service.grpc.pb.h"

namespace sim {
namespace {

std::int64_t read_page_token(const std::string& token) {
  std::int64_t before = std::numeric_limits<std::int64_t>::max();
  const char* end = token.data() + token.size();
  if (std::from_chars(token.data(), end, before).ptr != end)
    refuse("page_token: {} did not come from ListJobs", quote(token));
  return before;
}

class JobService final : public v1::JobService::Service {
 public:
  explicit JobService(const Parts& parts) : parts_(parts) {}

  grpc::Status SubmitJob(grpc::ServerContext* context, const v1::SubmitJobRequest* request,
                         v1::Job* response) override {
    return handle(context, parts_.activity, [&] { *response = submit_job(parts_, *request); });
  }

  grpc::Status GetJob(grpc::ServerContext* context, const v1::GetJobRequest* request, v1::Job* response) override {
    return handle(context, parts_.activity, [&] { *response = parts_.queue.get(request->id()); });
  }

  grpc::Status ListJobs(grpc::ServerContext* context, const v1::ListJobsRequest* request,
                        v1::ListJobsResponse* response) override {
    return handle(context, parts_.activity, [&] {
      JobPage page = parts_.queue.list(read_page_token(request->page_token()), page_size(request->page_size()));
      for (v1::Job& job : page.jobs) *response->add_jobs() = std::move(job);
      if (page.next != 0) response->set_next_page_token(std::to_string(page.next));
    });
  }

  grpc::Status CancelJob(grpc::ServerContext* context, const v1::CancelJobRequest* request,
                         v1::Job* response) override {
    return handle(context, parts_.activity, [&] { *response = parts_.queue.cancel(request->id()); });
  }

  grpc::Status ResumeJob(grpc::ServerContext* context, const v1::ResumeJobRequest* request,
                         v1::Job* response) override {
    return handle(context, parts_.activity, [&] { *response = resume_job(parts_, *request); });
  }

  grpc::Status DeleteJob(grpc::ServerContext* context, const v1::DeleteJobRequest* request,
                         v1::DeleteJobResponse* /*response*/) override {
    return handle(context, parts_.activity, [&] {
      if (!parts_.queue.remove(request->id(), "its user asked") && !request->allow_missing())
        fail(Reason::kNotFound, "there is no job {}; see `simctl list`", quote(request->id()));
      parts_.collector.collect_released();
    });
  }

  grpc::Status WatchJob(grpc::ServerContext* context, const v1::WatchJobRequest* request,
                        grpc::ServerWriter<v1::WatchJobResponse>* writer) override {
    return handle(context, parts_.activity, [&] {
      const StreamLimit::Place place(watches_);
      watch_job(parts_.queue, *request, [&](const v1::WatchJobResponse& event) { return writer->Write(event); });
    });
  }

 private:
  Parts parts_;
  StreamLimit watches_{"watches", parts_.settings.limits.open_watches()};
};

}  // namespace

std::unique_ptr<grpc::Service> make_job_service(const Parts& parts) { return std::make_unique<JobService>(parts); }

}  // namespace sim
