#include <spdlog/spdlog.h>

#include "kernels/core/text.h"
#include "proto/spec/messages.h"
#include "server/access/users.h"
#include "server/api/handler.h"
#include "server/grader/contests.h"
#include "server/queue/job_queue.h"
#include "server/store/paging.h"
#include "server/store/quotas.h"
#include "sim/v1/user_service.grpc.pb.h"

namespace sim {
namespace {

constexpr const char* kManageUsers = "manage users";

void log_change(const Caller& caller, const std::string& change, const v1::User& user) {
  spdlog::info("user={} {} {}{}", caller.name, change, user.admin() ? "the admin " : "the user ", user.name());
}

void expect_another(const Caller& caller, const std::string& name, const char* action) {
  if (caller.is_called(name))
    fail(Reason::kWrongState, "you cannot {} yourself, which could leave no admin; ask another admin", action);
}

class UserService final : public v1::UserService::Service {
 public:
  explicit UserService(const Parts& parts) : parts_(parts) {}

  grpc::Status AddUsers(grpc::ServerContext* context, const v1::AddUsersRequest* request,
                        v1::AddUsersResponse* response) override {
    return handle(context, parts_, [&](const Caller& caller) {
      caller.expect_admin(kManageUsers);
      *response = parts_.users.add(*request);
      for (const v1::User& user : response->users()) log_change(caller, "added", user);
    });
  }

  grpc::Status ListUsers(grpc::ServerContext* context, const v1::ListUsersRequest* request,
                         v1::ListUsersResponse* response) override {
    return handle(context, parts_, [&](const Caller& caller) {
      caller.expect_admin(kManageUsers);
      const std::size_t size = page_size(request->page_size());
      std::vector<v1::User> page = parts_.users.list(request->page_token(), size + 1);
      if (page.size() > size) {
        page.pop_back();
        response->set_next_page_token(page.back().name());
      }
      for (v1::User& user : page) *response->add_users() = with_usage(std::move(user));
    });
  }

  grpc::Status UpdateUser(grpc::ServerContext* context, const v1::UserSettings* request, v1::User* response) override {
    return handle(context, parts_, [&](const Caller& caller) {
      caller.expect_admin(kManageUsers);
      if (request->has_admin() && !request->admin()) expect_another(caller, request->name(), "demote");
      *response = with_usage(parts_.users.update(*request));
      log_change(caller, "changed", *response);
    });
  }

  grpc::Status RenewToken(grpc::ServerContext* context, const v1::RenewTokenRequest* request,
                          v1::User* response) override {
    return handle(context, parts_, [&](const Caller& caller) {
      if (!parts_.users.get(caller.name).has_token()) caller.expect_admin("give a token to a user who has none");
      *response = with_usage(parts_.users.renew_token(caller.self_or(request->name())));
      log_change(caller, "renewed the token of", *response);
    });
  }

  grpc::Status RevokeUser(grpc::ServerContext* context, const v1::RevokeUserRequest* request,
                          v1::User* response) override {
    return handle(context, parts_, [&](const Caller& caller) {
      caller.expect_admin(kManageUsers);
      expect_another(caller, request->name(), "revoke");
      *response = with_usage(parts_.users.revoke(request->name()));
      log_change(caller, "revoked", *response);
    });
  }

  grpc::Status RemoveUser(grpc::ServerContext* context, const v1::RemoveUserRequest* request,
                          v1::User* response) override {
    return handle(context, parts_, [&](const Caller& caller) {
      caller.expect_admin(kManageUsers);
      expect_another(caller, request->name(), "remove");
      *response = parts_.users.get(request->name());
      if (!request->force()) expect_nothing_of(response->name());
      parts_.users.revoke(response->name());
      delete_all_of(response->name());
      parts_.users.remove(response->name());
      log_change(caller, "removed", *response);
    });
  }

 private:
  [[nodiscard]] v1::User with_usage(v1::User user) const {
    user.set_stored_bytes(parts_.quotas.used_bytes(user.name()));
    return user;
  }

  void expect_nothing_of(const std::string& name) const {
    if (parts_.queue.list({name}, 0, 1).jobs.empty() && parts_.references.list({name}, {}, 1).empty() &&
        !has_contest_work(parts_, name))
      return;
    fail(Reason::kWrongState,
         "{0} has jobs, references, contests or entries; --force deletes them, and `simctl user revoke {0}` keeps them",
         name);
  }

  // Or a later user of this name would get it.
  void delete_all_of(const std::string& name) const {
    delete_contest_work(parts_, name);
    for (JobPage page; page = parts_.queue.list({name}, 0, 1), !page.jobs.empty();) {
      if (!spec::is_finished(page.jobs.front())) parts_.queue.cancel(page.jobs.front().id());
      parts_.queue.remove(page.jobs.front().id(), "its user is removed");
    }
    for (const ReferenceInfo& reference : parts_.references.list({name}, {}, std::numeric_limits<std::size_t>::max()))
      parts_.references.remove(reference.id);
    parts_.collector.sweep(parts_.arrays.of(name), std::chrono::seconds(-1));
  }

  Parts parts_;
};

}  // namespace

std::unique_ptr<grpc::Service> make_user_service(const Parts& parts) { return std::make_unique<UserService>(parts); }

}  // namespace sim
