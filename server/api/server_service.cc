#include <unistd.h>

#include <set>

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
      look_at_data_folder(parts_);
      *response = parts_.queue.status();
      response->set_version(version());
      response->set_pid(::getpid());
      response->set_data_folder(as_utf8(parts_.data.root().string()));
      response->set_free_disk_bytes(parts_.data.disk().free_bytes());
      response->set_stored_bytes(parts_.collector.ledger().used_bytes());
      add_damage(*response);
      *response->mutable_limits() = parts_.settings.limits;
    });
  }

 private:
  void add_damage(v1::ServerStatus& status) const {
    constexpr int kMostJobs = 20;
    std::set<std::string> jobs;
    for (const std::string& digest : parts_.arrays.damaged()) {
      status.set_damaged_arrays(status.damaged_arrays() + 1);
      for (std::string& id : parts_.collector.ledger().users_of(digest, kMostJobs - static_cast<int>(jobs.size())))
        jobs.insert(std::move(id));
    }
    status.mutable_damaged_jobs()->Assign(jobs.begin(), jobs.end());
  }

  Parts parts_;
};

}  // namespace

void look_at_data_folder(const Parts& parts) {
  parts.queue.set_data_problem(as_utf8(parts.database.is_damaged()
                                           ? parts.database.path().string() + " is damaged; restore it from a backup"
                                           : parts.data.problem()));
}

std::unique_ptr<grpc::Service> make_server_service(const Parts& parts) {
  return std::make_unique<ServerService>(parts);
}

}  // namespace sim
