#include "client/client.h"

#include <grpc/grpc.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <random>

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

constexpr std::chrono::seconds kStatusDeadline{15};

// The channel keeps the address alive, as its target needs.
rpc::Channel open_channel(rpc::Address address) try {
  struct Dialled {
    rpc::Address address;
    rpc::Channel channel;
  };
  const auto dialled = std::make_shared<Dialled>(Dialled{std::move(address), nullptr});
  dialled->channel = grpc::CreateCustomChannel(dialled->address.target(), grpc::InsecureChannelCredentials(),
                                               rpc::channel_arguments());
  return {dialled, dialled->channel.get()};
} catch (const Error& error) {
  throw Error(Reason::kUnreachable, error.what());
}

std::string random_request_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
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
  request.set_request_id(random_request_id());
  return request;
}

}  // namespace

Client::Client(std::function<rpc::Address()> locate, rpc::Patience patience)
    : connection_([locate = std::move(locate)] { return open_channel(locate()); }, std::move(patience)) {
  grpc_init();  // never undone: winding gRPC down with each lost channel can wait ten seconds for a poller
}

template <class Method, class Request>
auto Client::call(Method method, const Request& request) const {
  decltype(rpc::call({}, method, request)) response;
  connection_.persist([&](const rpc::Channel& channel) { response = rpc::call(channel, method, request); });
  return response;
}

void Client::validate(const v1::Problem& problem) const { call(&Jobs::SubmitJob, submit_request(problem, true)); }

v1::Job Client::submit(const v1::Problem& problem) const {
  return call(&Jobs::SubmitJob, submit_request(problem, false));
}

v1::Job Client::resume(const std::string& id, const v1::Problem& problem) const {
  auto request = about_job<v1::ResumeJobRequest>(id);
  *request.mutable_problem() = problem;
  request.set_request_id(random_request_id());
  return call(&Jobs::ResumeJob, request);
}

v1::Job Client::get(const std::string& id) const { return call(&Jobs::GetJob, about_job<v1::GetJobRequest>(id)); }

v1::Job Client::cancel(const std::string& id) const {
  return call(&Jobs::CancelJob, about_job<v1::CancelJobRequest>(id));
}

void Client::remove(const std::string& id) const {
  auto request = about_job<v1::DeleteJobRequest>(id);
  request.set_allow_missing(true);
  call(&Jobs::DeleteJob, request);
}

v1::ListJobsResponse Client::list(int count) const {
  v1::ListJobsResponse all;
  for (bool more = true; more; more = !all.next_page_token().empty() && all.jobs_size() < count) {
    v1::ListJobsRequest request;
    request.set_page_size(count - all.jobs_size());
    request.set_page_token(all.next_page_token());
    all.clear_next_page_token();
    all.MergeFrom(call(&Jobs::ListJobs, request));
  }
  return all;
}

std::optional<v1::Job> Client::watch(const std::string& id, const EventHandler& on_event) const {
  auto request = about_job<v1::WatchJobRequest>(id);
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

v1::Reference Client::remove_reference(const std::string& name) const {
  v1::RemoveReferenceRequest request;
  request.set_name(as_utf8(name));
  return call(&References::RemoveReference, request);
}

v1::ListReferencesResponse Client::list_references() const {
  v1::ListReferencesResponse all;
  for (bool more = true; more; more = !all.next_page_token().empty()) {
    v1::ListReferencesRequest request;
    request.set_page_token(all.next_page_token());
    all.clear_next_page_token();
    all.MergeFrom(call(&References::ListReferences, request));
  }
  return all;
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

}  // namespace sim::client
