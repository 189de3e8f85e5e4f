#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "kernels/core/text.h"
#include "proto/spec/spec.h"
#include "server/api/handler.h"
#include "server/api/server_status.h"
#include "server/config/settings.h"
#include "server/queue/job_queue.h"
#include "server/slurm/allocator.h"
#include "server/web/site.h"
#include "sim/v1/server_service.grpc.pb.h"

namespace sim {
namespace {

class ServerService final : public v1::ServerService::Service {
 public:
  ServerService(const Parts& parts, web::Site& site) : parts_(parts), site_(site) {}

  grpc::Status GetStatus(grpc::ServerContext* context, const v1::GetStatusRequest* /*request*/,
                         v1::ServerStatus* response) override {
    return handle(context, parts_, [&](const Caller& caller) { *response = status_for(parts_, caller); });
  }

  grpc::Status Drain(grpc::ServerContext* context, const v1::DrainRequest* request,
                     v1::ServerStatus* response) override {
    return handle(context, parts_, [&](const Caller& caller) {
      caller.expect_admin("drain devices");
      if (request->reason().size() > spec::kMaxNameBytes) refuse("reason: the limit is {} bytes", spec::kMaxNameBytes);
      const std::vector<std::string> devices(request->devices().begin(), request->devices().end());
      parts_.queue.drain(devices, request->undo() ? std::nullopt : std::optional(request->reason()));
      spdlog::info("user={} {} {}", caller.name, request->undo() ? "undrained" : "drained",
                   devices.empty() ? "every device" : fmt::to_string(fmt::join(devices, ", ")));
      *response = status_for(parts_, caller);
    });
  }

  grpc::Status ResumeSlurm(grpc::ServerContext* context, const v1::ResumeSlurmRequest* /*request*/,
                           v1::ServerStatus* response) override {
    return handle(context, parts_, [&](const Caller& caller) {
      caller.expect_admin("resume asking Slurm");
      if (parts_.settings.slurm.empty()) fail(Reason::kWrongState, "the server's config has no `slurm` section");
      parts_.allocator.resume();
      spdlog::info("user={} resumed asking Slurm", caller.name);
      *response = status_for(parts_, caller);
    });
  }

  grpc::Status CreateWebLink(grpc::ServerContext* context, const v1::CreateWebLinkRequest* request,
                             v1::WebLink* response) override {
    return handle(context, parts_, [&](const Caller& caller) { *response = site_.create_link(caller, *request); });
  }

 private:
  Parts parts_;
  web::Site& site_;
};

}  // namespace

std::unique_ptr<grpc::Service> make_server_service(const Parts& parts, web::Site& site) {
  return std::make_unique<ServerService>(parts, site);
}

}  // namespace sim
