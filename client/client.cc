#include "client/client.h"

#include <grpc/grpc.h>

#include "client/calls.h"
#include "proto/spec/messages.h"
#include "sim/v1/job_service.grpc.pb.h"
#include "sim/v1/reference_service.grpc.pb.h"
#include "sim/v1/server_service.grpc.pb.h"
#include "sim/v1/user_service.grpc.pb.h"
#include "sim/v1/worker_token_service.grpc.pb.h"

namespace sim::client {
namespace {

using Jobs = v1::JobService::Stub;
using References = v1::ReferenceService::Stub;
using Users = v1::UserService::Stub;
using WorkerTokens = v1::WorkerTokenService::Stub;

constexpr std::chrono::seconds kStatusDeadline{15};

}  // namespace

Client::Client(std::function<rpc::Address()> locate, rpc::Patience patience, Login login)
    : connection_([locate = std::move(locate), login = std::move(login)] { return rpc::open_channel(locate(), login); },
                  std::move(patience)) {
  grpc_init();  // never undone: winding gRPC down with each lost channel can wait ten seconds for a poller
}

v1::Job Client::submit(const v1::Problem& problem, int priority, bool validate_only) const {
  v1::SubmitJobRequest request;
  *request.mutable_problem() = problem;
  request.set_priority(priority);
  request.set_validate_only(validate_only);
  request.set_request_id(random_request_id());
  return call(&Jobs::SubmitJob, request);
}

v1::Job Client::submit_group(const v1::SubmitGroupRequest& group, bool validate_only) const {
  v1::SubmitGroupRequest::Header header = group.header();
  header.set_validate_only(validate_only);
  header.set_request_id(random_request_id());
  v1::Job summary;
  connection_.persist([&](const rpc::Channel& channel) {
    Jobs stub(channel);
    grpc::ClientContext context;
    const auto writer = stub.SubmitGroup(&context, &summary);
    v1::SubmitGroupRequest part;
    *part.mutable_header() = header;
    for (auto member = group.members().begin(); writer->Write(part) && member != group.members().end();) {
      part.Clear();
      for (std::int64_t bytes = 0; member != group.members().end() && bytes < kChunkBytes; ++member)
        bytes += static_cast<std::int64_t>((*part.add_members() = *member).ByteSizeLong());
    }
    writer->WritesDone();
    rpc::check_status(writer->Finish(), context);
  });
  return summary;
}

v1::Job Client::resume(const std::string& id, const v1::Problem& problem, std::optional<int> priority) const {
  auto request = about_id<v1::ResumeJobRequest>(id);
  *request.mutable_problem() = problem;
  request.set_request_id(random_request_id());
  if (priority) request.set_priority(*priority);
  return call(&Jobs::ResumeJob, request);
}

v1::Job Client::get(const std::string& id) const { return call(&Jobs::GetJob, about_id<v1::GetJobRequest>(id)); }

v1::Job Client::cancel(const std::string& id) const {
  return call(&Jobs::CancelJob, about_id<v1::CancelJobRequest>(id));
}

v1::Job Client::set_priority(const std::string& id, int priority) const {
  auto request = about_id<v1::SetPriorityRequest>(id);
  request.set_priority(priority);
  return call(&Jobs::SetPriority, request);
}

void Client::remove(const std::string& id) const {
  auto request = about_id<v1::DeleteJobRequest>(id);
  request.set_allow_missing(true);
  call(&Jobs::DeleteJob, request);
}

v1::ListJobsResponse Client::list(int count, const std::string& owner) const {
  v1::ListJobsResponse all;
  for (bool more = true; more; more = !all.next_page_token().empty() && all.jobs_size() < count) {
    v1::ListJobsRequest request;
    request.set_owner(as_utf8(owner));
    request.set_page_size(count - all.jobs_size());
    request.set_page_token(all.next_page_token());
    all.clear_next_page_token();
    all.MergeFrom(call(&Jobs::ListJobs, request));
  }
  return all;
}

std::vector<v1::Job> Client::members(const std::string& group_id) const {
  v1::ListJobsRequest request;
  request.set_group_id(as_utf8(group_id));
  const v1::ListJobsResponse all = call_for_all_pages(&Jobs::ListJobs, request);
  return {all.jobs().begin(), all.jobs().end()};
}

std::optional<v1::Job> Client::watch(const std::string& id, const EventHandler& on_event) const {
  auto request = about_id<v1::WatchJobRequest>(id);
  std::optional<v1::Job> finished;
  connection_.persist([&](const rpc::Channel& channel) {
    Jobs stub(channel);
    grpc::ClientContext context;
    const auto reader = stub.WatchJob(&context, request);
    for (v1::WatchJobResponse event; reader->Read(&event); request.set_cursor(event.cursor())) {
      connection_.note_answer();
      if (event.has_job() && spec::is_finished(event.job())) finished = event.job();
      if (!on_event(event) || finished) return;
    }
    rpc::check_status(reader->Finish(), context);
    fail(Reason::kUnreachable, "the server ended the watch early");
  });
  return finished;
}

v1::Reference Client::add_reference(const v1::AddReferenceRequest& request) const {
  spec::check_well_formed(request);
  return call(&References::AddReference, request);
}

v1::Reference Client::remove_reference(const std::string& name, const std::string& owner) const {
  auto request = about_name<v1::RemoveReferenceRequest>(name);
  request.set_owner(as_utf8(owner));
  return call(&References::RemoveReference, request);
}

v1::ListReferencesResponse Client::list_references() const {
  return call_for_all_pages(&References::ListReferences, v1::ListReferencesRequest());
}

v1::CheckAnswerResponse Client::check_answer(const v1::CheckAnswerRequest& request) const {
  spec::check_well_formed(request);
  return call(&References::CheckAnswer, request);
}

v1::ServerStatus Client::status() const {
  v1::ServerStatus status;
  connection_.persist([&](const rpc::Channel& channel) {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + kStatusDeadline);
    rpc::check_status(v1::ServerService::Stub(channel).GetStatus(&context, {}, &status), context);
  });
  return status;
}

v1::ServerStatus Client::drain(const v1::DrainRequest& request) const {
  spec::check_well_formed(request);
  return call(&v1::ServerService::Stub::Drain, request);
}

v1::WebLink Client::create_web_link(const v1::CreateWebLinkRequest& request) const {
  return call(&v1::ServerService::Stub::CreateWebLink, request);
}

v1::ServerStatus Client::resume_slurm() const {
  return call(&v1::ServerService::Stub::ResumeSlurm, v1::ResumeSlurmRequest());
}

v1::WorkerToken Client::add_worker_token(const std::string& name) const {
  return call(&WorkerTokens::AddWorkerToken, about_name<v1::AddWorkerTokenRequest>(name));
}

v1::ListWorkerTokensResponse Client::list_worker_tokens() const {
  return call_for_all_pages(&WorkerTokens::ListWorkerTokens, v1::ListWorkerTokensRequest());
}

v1::WorkerToken Client::remove_worker_token(const std::string& name) const {
  return call(&WorkerTokens::RemoveWorkerToken, about_name<v1::RemoveWorkerTokenRequest>(name));
}

v1::AddUsersResponse Client::add_users(const v1::AddUsersRequest& request) const {
  return call(&Users::AddUsers, request);
}

v1::ListUsersResponse Client::list_users() const {
  return call_for_all_pages(&Users::ListUsers, v1::ListUsersRequest());
}

v1::User Client::update_user(const v1::UserSettings& settings) const { return call(&Users::UpdateUser, settings); }

v1::User Client::renew_token(const std::string& name) const {
  return call(&Users::RenewToken, about_name<v1::RenewTokenRequest>(name));
}

v1::User Client::revoke_user(const std::string& name) const {
  return call(&Users::RevokeUser, about_name<v1::RevokeUserRequest>(name));
}

v1::User Client::remove_user(const std::string& name, bool force) const {
  auto request = about_name<v1::RemoveUserRequest>(name);
  request.set_force(force);
  return call(&Users::RemoveUser, request);
}

}  // namespace sim::client
