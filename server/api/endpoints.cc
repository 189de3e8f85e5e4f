#include "server/api/endpoints.h"

#include <absl/synchronization/mutex.h>
#include <fmt/ranges.h>
#include <grpc/grpc.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>

#include "kernels/core/fail.h"
#include "kernels/core/process.h"
#include "proto/rpc/calls.h"
#include "server/api/authentication.h"
#include "server/config/settings.h"

namespace sim {
namespace {

constexpr int kThreadsForBriefCalls = 4096;
constexpr int kThreadsForAWorker = 4;

}  // namespace

Endpoints::Endpoints(const Parts& parts, const tls::Identity& identity, web::Site& site)
    : settings_(parts.settings), addresses_(addresses_of(settings_)), ports_(addresses_.size()) {
  grpc_init();  // never undone: winding gRPC down can wait ten seconds for a poller
  // Debian's Abseil looks for deadlocks, under one lock for all of gRPC's.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  start_public_server(parts, identity, site);
  start_worker_server(parts);
}

Endpoints::~Endpoints() {
  const auto deadline = std::chrono::system_clock::now() + std::chrono::milliseconds(200);
  public_server_->Shutdown(deadline);
  worker_server_->Shutdown(deadline);
}

void Endpoints::start_public_server(const Parts& parts, const tls::Identity& identity, web::Site& site) {
  grpc::ServerBuilder builder;
  rpc::configure(builder);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 3 * rpc::kKeepaliveMilliseconds);
  const v1::Limits& limits = parts.settings.limits;
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(limits.open_watches() + limits.open_transfers() +
                                                               kThreadsForAWorker * limits.remote_devices() +
                                                               kThreadsForBriefCalls));
  for (std::size_t i = 0; i < addresses_.size(); ++i) {
    rpc::Address& address = addresses_[i];
    // gRPC would unlink the socket from under its owner.
    if (address.is_socket() && address.socket_is_live())
      fail(Reason::kWrongState, "cannot listen on {}: another program is listening there", address.text());
    builder.AddListeningPort(
        address.target(),
        needs_tls(settings_, address) ? tls_credentials(identity, parts.users) : grpc::InsecureServerCredentials(),
        &ports_[i]);
  }
  for (const auto make : {make_array_service, make_contest_service, make_host_service, make_job_service,
                          make_reference_service, make_user_service, make_worker_service, make_worker_token_service})
    builder.RegisterService(keep(make(parts)));
  builder.RegisterService(keep(make_server_service(parts, site)));
  public_server_ = builder.BuildAndStart();
  if (!public_server_)
    fail(Reason::kWrongState, "cannot listen on {}: it is in use, or not permitted",
         fmt::join(settings_.listen, " or "));
  for (const rpc::Address& address : addresses_) {
    if (address.is_socket() && settings_.socket_for_group)
      fs::permissions(address.socket_path(), fs::perms::owner_all | fs::perms::group_all);
  }
}

void Endpoints::start_worker_server(const Parts& parts) {
  grpc::ServerBuilder builder;
  rpc::configure(builder);
  for (const auto make : {make_local_array_service, make_local_worker_service})
    builder.RegisterService(keep(make(parts)));
  worker_server_ = builder.BuildAndStart();
  if (!worker_server_) fail(Reason::kInternal, "cannot start the worker API");
}

grpc::Service* Endpoints::keep(std::unique_ptr<grpc::Service> service) {
  return services_.emplace_back(std::move(service)).get();
}

std::string Endpoints::public_addresses() const {
  std::vector<std::string> texts = settings_.listen;
  for (std::size_t i = 0; i < addresses_.size(); ++i) {
    if (addresses_[i].is_socket()) continue;
    texts[i] = fmt::format("{}:{} ({})", addresses_[i].host(), ports_[i],
                           needs_tls(settings_, addresses_[i]) ? "TLS" : "open to every user of this host");
  }
  return fmt::to_string(fmt::join(texts, " and "));
}

std::string Endpoints::address_for_workers() const {
  if (!settings_.advertise.empty()) return settings_.advertise;
  for (std::size_t i = 0; i < addresses_.size(); ++i) {
    if (needs_tls(settings_, addresses_[i]))
      return fmt::format("{}:{}", addresses_[i].is_any_interface() ? host_name() : addresses_[i].host(), ports_[i]);
  }
  return "";
}

void Endpoints::set_healthy(bool healthy) {
  if (std::exchange(healthy_, healthy) != healthy) public_server_->GetHealthCheckService()->SetServingStatus(healthy);
}

void Endpoints::accept_worker(Descriptor connection) {
  grpc::AddInsecureChannelFromFd(worker_server_.get(), connection.release());
}

}  // namespace sim
