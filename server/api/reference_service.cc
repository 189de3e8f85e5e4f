#include "kernels/core/fail.h"
#include "server/api/handler.h"
#include "server/check/checker.h"
#include "server/queue/job_queue.h"
#include "sim/v1/reference_service.grpc.pb.h"

namespace sim {
namespace {

v1::Reference to_message(const ReferenceInfo& info) {
  v1::Reference reference;
  reference.set_name(info.name);
  for (const std::string& field : info.fields) reference.add_fields(field);
  reference.set_job_id(info.origin.job_id);
  reference.set_key(info.origin.key);
  reference.set_shipped(info.shipped);
  return reference;
}

class ReferenceService final : public v1::ReferenceService::Service {
 public:
  explicit ReferenceService(const Parts& parts) : parts_(parts) {}

  grpc::Status AddReference(grpc::ServerContext* context, const v1::AddReferenceRequest* request,
                            v1::Reference* response) override {
    return handle(context, parts_.activity, [&] {
      if (request->job_id().empty() == request->fields().empty()) refuse("give exactly one of job_id and fields");
      const v1::Job job = request->job_id().empty() ? v1::Job() : succeeded_job(request->job_id());
      const FieldSet fields = open_fields(parts_.arrays, request->job_id().empty() ? request->fields() : job.fields());
      *response = to_message(parts_.references.add(request->name(), fields, {job.id(), job.key()}, request->replace()));
    });
  }

  grpc::Status ListReferences(grpc::ServerContext* context, const v1::ListReferencesRequest* request,
                              v1::ListReferencesResponse* response) override {
    return handle(context, parts_.activity, [&] {
      const std::size_t size = page_size(request->page_size());
      std::vector<ReferenceInfo> page = parts_.references.list(request->page_token(), size + 1);
      if (page.size() > size) {
        page.pop_back();
        response->set_next_page_token(page.back().name);
      }
      for (const ReferenceInfo& info : page) *response->add_references() = to_message(info);
    });
  }

  grpc::Status RemoveReference(grpc::ServerContext* context, const v1::RemoveReferenceRequest* request,
                               v1::Reference* response) override {
    return handle(context, parts_.activity, [&] { *response = to_message(parts_.references.remove(request->name())); });
  }

 private:
  [[nodiscard]] v1::Job succeeded_job(const std::string& id) const {
    v1::Job job = parts_.queue.get(id);
    if (job.state() != v1::Job::SUCCEEDED) {
      fail(Reason::kWrongState, "job {} is {}; a reference needs one that SUCCEEDED", id,
           v1::Job::State_Name(job.state()));
    }
    return job;
  }

  Parts parts_;
};

}  // namespace

std::unique_ptr<grpc::Service> make_reference_service(const Parts& parts) {
  return std::make_unique<ReferenceService>(parts);
}

}  // namespace sim
