#include <unistd.h>

#include "kernels/core/text.h"
#include "kernels/core/version.h"
#include "server/api/handler.h"
#include "server/config/settings.h"
#include "server/queue/job_queue.h"
#include "server/store/collector.h"
#include "sim/v1/server_service.grpc.pb.h"

namespace sim {
namespace {

class ServerService final : public v1::ServerService::Service {
 public:
  explicit ServerService(const Parts& parts) : parts_(parts) {}

  grpc::Status GetStatus(grpc::ServerContext* context, const v1::GetStatusRequest* /*request*/,
                         v1::ServerStatus* response) override {
    return handle(context, parts_.activity, [&] {
      parts_.queue.set_data_problem(as_utf8(parts_.data.problem()));
      *response = parts_.queue.status();
      response->set_version(version());
      response->set_pid(::getpid());
      response->set_data_folder(as_utf8(parts_.data.root().string()));
      response->set_free_disk_bytes(parts_.data.disk().free_bytes());
      response->set_stored_bytes(parts_.collector.used_bytes());
      response->set_damaged_arrays(parts_.arrays.damaged_count());
      *response->mutable_limits() = parts_.settings.limits;
    });
  }

 private:
  Parts parts_;
};

}  // namespace

std::unique_ptr<grpc::Service> make_server_service(const Parts& parts) {
  return std::make_unique<ServerService>(parts);
}

}  // namespace sim
