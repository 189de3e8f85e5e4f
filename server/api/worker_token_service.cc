#include <spdlog/spdlog.h>

#include "server/api/handler.h"
#include "server/remote/hosts.h"
#include "server/store/paging.h"
#include "sim/v1/worker_token_service.grpc.pb.h"

namespace sim {
namespace {

constexpr const char* kManageWorkers = "manage worker tokens";

class WorkerTokenService final : public v1::WorkerTokenService::Service {
 public:
  explicit WorkerTokenService(const Parts& parts) : parts_(parts) {}

  grpc::Status AddWorkerToken(grpc::ServerContext* context, const v1::AddWorkerTokenRequest* request,
                              v1::WorkerToken* response) override {
    return handle(context, parts_, [&](const Caller& caller) {
      caller.expect_admin(kManageWorkers);
      if (parts_.hosts.address().empty()) fail(Reason::kWrongState, "{}", kWorkersNeedTls);
      *response = describe(request->name());
      response->set_token(parts_.worker_tokens.add({request->name()}));
      spdlog::info("user={} added the worker token {}", caller.name, request->name());
    });
  }

  grpc::Status ListWorkerTokens(grpc::ServerContext* context, const v1::ListWorkerTokensRequest* request,
                                v1::ListWorkerTokensResponse* response) override {
    return handle(context, parts_, [&](const Caller& caller) {
      caller.expect_admin(kManageWorkers);
      const std::size_t size = page_size(request->page_size());
      std::vector<std::string> page = parts_.worker_tokens.names(request->page_token(), size + 1);
      if (page.size() > size) {
        page.pop_back();
        response->set_next_page_token(page.back());
      }
      for (const std::string& name : page) *response->add_tokens() = describe(name);
    });
  }

  grpc::Status RemoveWorkerToken(grpc::ServerContext* context, const v1::RemoveWorkerTokenRequest* request,
                                 v1::WorkerToken* response) override {
    return handle(context, parts_, [&](const Caller& caller) {
      caller.expect_admin(kManageWorkers);
      const std::optional<WorkerPass> pass = parts_.worker_tokens.find(request->name());
      if (!pass || pass->is_allocation())
        fail(Reason::kNotFound, "there is no worker token {}; see `simctl worker list`", quote(request->name()));
      *response = describe(pass->name);
      parts_.hosts.revoke(pass->name);
      spdlog::info("user={} removed the worker token {}", caller.name, pass->name);
    });
  }

 private:
  [[nodiscard]] v1::WorkerToken describe(const std::string& name) const {
    v1::WorkerToken token;
    token.set_name(name);
    token.set_address(parts_.hosts.address());
    for (const std::string& host : parts_.hosts.names_with(name)) token.add_hosts(host);
    return token;
  }

  Parts parts_;
};

}  // namespace

std::unique_ptr<grpc::Service> make_worker_token_service(const Parts& parts) {
  return std::make_unique<WorkerTokenService>(parts);
}

}  // namespace sim
