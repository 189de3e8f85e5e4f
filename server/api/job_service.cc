#include <charconv>
#include <limits>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"
#include "server/api/handler.h"
#include "server/api/job_watch.h"
#include "server/check/checker.h"
#include "server/queue/job_queue.h"
#include "sim/v1/job_service.grpc.pb.h"

namespace sim {
namespace {

constexpr std::size_t kMaxRequestIdBytes = 128;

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
    return handle(context, parts_.activity, [&] { *response = submit(*request); });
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

  grpc::Status WatchJob(grpc::ServerContext* context, const v1::WatchJobRequest* request,
                        grpc::ServerWriter<v1::WatchJobResponse>* writer) override {
    return handle(context, parts_.activity, [&] {
      watch_job(parts_.queue, *request, [&](const v1::WatchJobResponse& event) { return writer->Write(event); });
    });
  }

 private:
  [[nodiscard]] v1::Job submit(const v1::SubmitJobRequest& request) const {
    if (request.request_id().size() > kMaxRequestIdBytes)
      refuse("request_id: the limit is {} bytes", kMaxRequestIdBytes);
    const spec::Spec spec = spec::interpret(request.problem());
    v1::Job job = draft_job(request.problem(), spec);
    // Before the checks of the server's state, which may have changed since the first request.
    if (auto earlier = parts_.queue.find_repeated(job, request.request_id())) return std::move(*earlier);
    parts_.checker.expect_checkable(request.problem(), spec);
    job = parts_.queue.admit(std::move(job));
    if (request.validate_only()) return job;
    expect_arrays_stored(request.problem());
    return parts_.queue.submit(std::move(job), request.request_id());
  }

  [[nodiscard]] static v1::Job draft_job(const v1::Problem& problem, const spec::Spec& spec) {
    v1::Job job;
    job.set_name(problem.name());
    job.set_owner(kLocalOwner);
    job.set_key(spec.key());
    job.set_memory_bytes(spec.memory_bytes());
    *job.mutable_problem() = spec::with_choices(problem, spec);
    return job;
  }

  void expect_arrays_stored(v1::Problem problem) const {
    spec::for_each<v1::Array>(problem, [&](const v1::Array& array, const std::string& path) {
      within(path, [&] { return parts_.arrays.open(spec::from_message(array)); });
    });
  }

  Parts parts_;
};

}  // namespace

std::unique_ptr<grpc::Service> make_job_service(const Parts& parts) { return std::make_unique<JobService>(parts); }

}  // namespace sim
