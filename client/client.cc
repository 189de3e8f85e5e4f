#include "client/client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/rpc/calls.h"
#include "proto/spec/messages.h"
#include "sim/v1/job_service.grpc.pb.h"
#include "sim/v1/reference_service.grpc.pb.h"
#include "sim/v1/server_service.grpc.pb.h"

namespace sim::client {
namespace {

using Jobs = v1::JobService::Stub;
using References = v1::ReferenceService::Stub;

std::shared_ptr<grpc::Channel> open_channel(rpc::Address& address) {
  try {
    return grpc::CreateCustomChannel(address.target(), grpc::InsecureChannelCredentials(), rpc::channel_arguments());
  } catch (const Error& error) {
    throw Error(Reason::kUnreachable, error.what());
  }
}

template <class Request>
Request about_job(const std::string& id) {
  Request request;
  request.set_id(as_utf8(id));
  return request;
}

v1::SubmitJobRequest submit_request(const v1::Problem& problem, bool validate_only) {
  v1::SubmitJobRequest request;
  *request.mutable_problem() = problem;
  request.set_validate_only(validate_only);
  return request;
}

}  // namespace

Client::Client(rpc::Address address)
    : address_(std::move(address)), channel_(open_channel(address_)), arrays_(channel_) {}

void Client::validate(const v1::Problem& problem) const {
  rpc::call(channel_, &Jobs::SubmitJob, submit_request(problem, true));
}

v1::Job Client::submit(const v1::Problem& problem) const {
  return rpc::call(channel_, &Jobs::SubmitJob, submit_request(problem, false));
}

v1::Job Client::get(const std::string& id) const {
  return rpc::call(channel_, &Jobs::GetJob, about_job<v1::GetJobRequest>(id));
}

v1::Job Client::cancel(const std::string& id) const {
  return rpc::call(channel_, &Jobs::CancelJob, about_job<v1::CancelJobRequest>(id));
}

v1::ListJobsResponse Client::list(int count) const {
  v1::ListJobsResponse all;
  for (bool more = true; more; more = !all.next_page_token().empty() && all.jobs_size() < count) {
    v1::ListJobsRequest request;
    request.set_page_size(count - all.jobs_size());
    request.set_page_token(all.next_page_token());
    all.clear_next_page_token();
    all.MergeFrom(rpc::call(channel_, &Jobs::ListJobs, request));
  }
  return all;
}

v1::Job Client::watch(const std::string& id, const std::function<void(const v1::WatchJobResponse&)>& on_event) const {
  Jobs stub(channel_);
  grpc::ClientContext context;
  const auto reader = stub.WatchJob(&context, about_job<v1::WatchJobRequest>(id));
  v1::Job last;
  for (v1::WatchJobResponse event; reader->Read(&event);) {
    if (event.has_job()) last = event.job();
    on_event(event);
  }
  rpc::check_status(reader->Finish(), context);
  if (last.id().empty() || !spec::is_finished(last)) fail(Reason::kUnreachable, "the server ended the watch early");
  return last;
}

v1::Reference Client::add_reference(const v1::AddReferenceRequest& request) const {
  spec::check_well_formed(request);
  return rpc::call(channel_, &References::AddReference, request);
}

v1::Reference Client::remove_reference(const std::string& name) const {
  v1::RemoveReferenceRequest request;
  request.set_name(as_utf8(name));
  return rpc::call(channel_, &References::RemoveReference, request);
}

v1::ListReferencesResponse Client::list_references() const {
  v1::ListReferencesResponse all;
  for (bool more = true; more; more = !all.next_page_token().empty()) {
    v1::ListReferencesRequest request;
    request.set_page_token(all.next_page_token());
    all.clear_next_page_token();
    all.MergeFrom(rpc::call(channel_, &References::ListReferences, request));
  }
  return all;
}

v1::ServerStatus Client::status() const {
  return rpc::call(channel_, &v1::ServerService::Stub::GetStatus, v1::GetStatusRequest());
}

}  // namespace sim::client
