#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/file.h"
#include "proto/rpc/channel.h"
#include "proto/rpc/remote_arrays.h"
#include "sim/v1/contest_service.pb.h"
#include "sim/v1/job_service.pb.h"
#include "sim/v1/reference_service.pb.h"
#include "sim/v1/server_service.pb.h"
#include "sim/v1/user_service.pb.h"
#include "sim/v1/worker_token_service.pb.h"

namespace sim::client {

using config::v1::Login;

/// A connection to a daemon, which rides out its restart. Any thread may use it. A call throws the Error that the
/// server gave, or kUnreachable once patience ends.
class Client {
 public:
  /// Returns whether to go on watching.
  using EventHandler = std::function<bool(const v1::WatchJobResponse&)>;

  /// `locate` is called for each new connection, and may start the daemon.
  explicit Client(std::function<rpc::Address()> locate, rpc::Patience patience = {}, Login login = {});

  [[nodiscard]] const rpc::RemoteArrays& arrays() const { return arrays_; }

  /// These three make one job or group, however often they have to try. With `validate_only` they make none, and need
  /// no arrays. A group may be of any size, as it is sent in parts.
  [[nodiscard]] v1::Job submit(const v1::Problem& problem, int priority = 0, bool validate_only = false) const;
  [[nodiscard]] v1::Job submit_group(const v1::SubmitGroupRequest& group, bool validate_only = false) const;
  [[nodiscard]] v1::Job resume(const std::string& id, const v1::Problem& problem,
                               std::optional<int> priority = {}) const;
  [[nodiscard]] v1::Job get(const std::string& id) const;
  [[nodiscard]] v1::Job cancel(const std::string& id) const;
  [[nodiscard]] v1::Job set_priority(const std::string& id, int priority) const;
  /// A job that is not there is no error.
  void remove(const std::string& id) const;
  /// The newest `count` jobs and groups. By default, all that the caller may see.
  [[nodiscard]] v1::ListJobsResponse list(int count, const std::string& owner = "") const;
  /// In their order, and without their problems.
  [[nodiscard]] std::vector<v1::Job> members(const std::string& group_id) const;
  /// Shows `on_event` each event, and each snapshot once. Returns the finished job, unless it was told to stop.
  [[nodiscard]] std::optional<v1::Job> watch(const std::string& id, const EventHandler& on_event) const;

  [[nodiscard]] v1::Reference add_reference(const v1::AddReferenceRequest& request) const;
  [[nodiscard]] v1::Reference remove_reference(const std::string& name, const std::string& owner = "") const;
  [[nodiscard]] v1::ListReferencesResponse list_references() const;
  [[nodiscard]] v1::CheckAnswerResponse check_answer(const v1::CheckAnswerRequest& request) const;

  [[nodiscard]] v1::ServerStatus status() const;
  [[nodiscard]] v1::ServerStatus drain(const v1::DrainRequest& request) const;
  [[nodiscard]] v1::ServerStatus resume_slurm() const;
  [[nodiscard]] v1::WebLink create_web_link(const v1::CreateWebLinkRequest& request) const;

  [[nodiscard]] v1::WorkerToken add_worker_token(const std::string& name) const;
  [[nodiscard]] v1::ListWorkerTokensResponse list_worker_tokens() const;
  [[nodiscard]] v1::WorkerToken remove_worker_token(const std::string& name) const;

  [[nodiscard]] v1::AddUsersResponse add_users(const v1::AddUsersRequest& request) const;
  [[nodiscard]] v1::ListUsersResponse list_users() const;
  [[nodiscard]] v1::User update_user(const v1::UserSettings& settings) const;
  /// By default, the caller's. This client then has the old one.
  [[nodiscard]] v1::User renew_token(const std::string& name) const;
  [[nodiscard]] v1::User revoke_user(const std::string& name) const;
  [[nodiscard]] v1::User remove_user(const std::string& name, bool force) const;

  // contest/calls.cc
  [[nodiscard]] v1::Job prepare_problem(const v1::Problem& problem) const;
  [[nodiscard]] v1::Contest create_contest(const v1::Contest& contest, bool replace, bool validate_only = false) const;
  [[nodiscard]] v1::Contest get_contest(const std::string& name) const;
  [[nodiscard]] v1::ListContestsResponse list_contests() const;
  [[nodiscard]] v1::Contest delete_contest(const std::string& name, bool force) const;
  /// An empty deadline takes an extension back.
  [[nodiscard]] v1::Contest extend_deadline(const std::string& contest, const std::string& student,
                                            const std::string& deadline) const;
  [[nodiscard]] v1::Leaderboard leaderboard(const std::string& contest) const;
  /// It makes one entry, however often it has to try.
  [[nodiscard]] v1::Entry submit_entry(v1::SubmitEntryRequest::Header header, const InputFile& archive) const;
  [[nodiscard]] v1::Entry get_entry(const std::string& id) const;
  [[nodiscard]] v1::ListEntriesResponse list_entries(const std::string& contest, const std::string& student = "") const;
  /// The file appears whole.
  void download_entry(const std::string& id, const fs::path& path) const;
  [[nodiscard]] v1::Entry regrade_entry(const v1::RegradeEntryRequest& request) const;
  [[nodiscard]] v1::Entry disqualify_entry(const std::string& id, const std::string& reason, bool undo) const;

 private:
  template <class Method, class Request>
  auto call(Method method, const Request& request) const;
  template <class Method, class Request>
  auto call_for_all_pages(Method method, Request request) const;

  mutable rpc::Connection connection_;
  rpc::RemoteArrays arrays_{connection_};
};

}  // namespace sim::client
