#include "proto/spec/messages.h"
#include "server/access/job_access.h"
#include "server/access/users.h"
#include "server/api/handler.h"
#include "server/api/submission.h"
#include "server/check/answers.h"
#include "server/check/checker.h"
#include "server/store/paging.h"
#include "server/store/quotas.h"
#include "sim/v1/reference_service.grpc.pb.h"

namespace sim {
namespace {

v1::Reference to_message(const ReferenceInfo& info, const Caller& caller) {
  v1::Reference reference;
  reference.set_name(info.id.name);
  reference.set_owner(info.id.owner);
  for (const std::string& field : info.fields) reference.add_fields(field);
  if (caller.may_see(info.id.owner)) reference.set_job_id(info.origin.job_id);
  reference.set_key(info.origin.key);
  reference.set_shipped(info.shipped);
  if (info.tolerance) reference.set_tolerance(*info.tolerance);
  return reference;
}

// Neither part of a page's token can hold a slash.
ReferenceId read_reference_token(const std::string& token) {
  const std::size_t slash = token.find('/');
  return slash == std::string::npos ? ReferenceId() : ReferenceId{token.substr(0, slash), token.substr(slash + 1)};
}

class ReferenceService final : public v1::ReferenceService::Service {
 public:
  explicit ReferenceService(const Parts& parts) : parts_(parts) {}

  grpc::Status AddReference(grpc::ServerContext* context, const v1::AddReferenceRequest* request,
                            v1::Reference* response) override {
    return handle(context, parts_, [&](const Caller& caller) {
      spec::check_well_formed(*request);
      if (request->tolerance() < 0) refuse("tolerance: {} is negative", request->tolerance());
      if (request->publish() && request->keep_private()) refuse("give at most one of publish and keep_private");
      if (request->publish()) caller.expect_admin("publish a reference");
      if (request->job_id().empty() == request->fields().empty()) refuse("give exactly one of job_id and fields");
      const bool from_job = !request->job_id().empty();
      const v1::Job job = from_job ? succeeded_job(caller, request->job_id()) : v1::Job();
      ArrayStore& arrays = parts_.arrays.of(from_job ? job.owner() : caller.name);
      const FieldSet fields = open_fields(arrays, from_job ? job.fields() : request->fields());
      const bool publish = request->publish() || (caller.name == spec::kLocalUser && !request->keep_private());
      const ReferenceId id{publish ? "" : caller.name, request->name()};
      *response = to_message(add(id, fields, {job.id(), job.key()}, *request), caller);
      for (const auto& entry : request->fields()) parts_.collector.collect_from_client(arrays, entry.second.digest());
    });
  }

  grpc::Status ListReferences(grpc::ServerContext* context, const v1::ListReferencesRequest* request,
                              v1::ListReferencesResponse* response) override {
    return handle(context, parts_, [&](const Caller& caller) {
      std::set<std::string> owners = {"", caller.name};
      if (caller.admin) std::ranges::copy(parts_.references.owners(), std::inserter(owners, owners.end()));
      const std::size_t size = page_size(request->page_size());
      std::vector<ReferenceInfo> page =
          parts_.references.list(owners, read_reference_token(request->page_token()), size + 1);
      if (page.size() > size) {
        page.pop_back();
        response->set_next_page_token(page.back().id.owner + "/" + page.back().id.name);
      }
      for (const ReferenceInfo& info : page) *response->add_references() = to_message(info, caller);
    });
  }

  grpc::Status RemoveReference(grpc::ServerContext* context, const v1::RemoveReferenceRequest* request,
                               v1::Reference* response) override {
    return handle(context, parts_, [&](const Caller& caller) {
      const ReferenceId id =
          request->owner().empty()
              ? parts_.references.resolve(caller.name, request->name())
              : ReferenceId{parts_.users.get(caller.self_or(request->owner())).name(), request->name()};
      if (id.owner.empty()) caller.expect_admin("remove a published reference");
      *response = to_message(parts_.references.remove(id), caller);
    });
  }

  grpc::Status CheckAnswer(grpc::ServerContext* context, const v1::CheckAnswerRequest* request,
                           v1::CheckAnswerResponse* response) override {
    return handle(context, parts_, [&](const Caller& caller) { *response = check_answer(parts_, caller, *request); });
  }

 private:
  [[nodiscard]] v1::Job succeeded_job(const Caller& caller, const std::string& id) const {
    v1::Job job = visible_job(parts_, caller, id);
    if (job.has_group()) refuse("job_id: {} is a group; add a reference for each of its jobs", id);
    if (job.state() != v1::Job::SUCCEEDED) {
      fail(Reason::kWrongState, "job {} is {}; a reference needs one that SUCCEEDED", id,
           v1::Job::State_Name(job.state()));
    }
    return job;
  }

  // A published one counts towards no quota.
  [[nodiscard]] ReferenceInfo add(const ReferenceId& id, const FieldSet& fields, const ReferenceOrigin& origin,
                                  const v1::AddReferenceRequest& request) const {
    std::int64_t bytes = 0;
    for (const auto& [name, values] : fields) bytes += size_on_disk(values->info().bytes()) + kBytesBesideFields;
    std::optional<Quotas::Reservation> room;
    if (!id.owner.empty()) room.emplace(parts_.quotas, id.owner, bytes, "the reference");
    return parts_.references.add(id, fields, origin, request.replace(),
                                 request.has_tolerance() ? std::optional(request.tolerance()) : std::nullopt);
  }

  Parts parts_;
};

}  // namespace

std::unique_ptr<grpc::Service> make_reference_service(const Parts& parts) {
  return std::make_unique<ReferenceService>(parts);
}

}  // namespace sim
