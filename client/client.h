#pragma once

#include <functional>
#include <optional>
#include <string>

#include "proto/rpc/address.h"
#include "proto/rpc/remote_arrays.h"
#include "sim/v1/job_service.pb.h"
#include "sim/v1/reference_service.pb.h"
#include "sim/v1/server_service.pb.h"

namespace sim::client {

/// A connection to a daemon, which rides out its restart. Any thread may use it. A call throws the Error that the
/// server gave, or kUnreachable once patience ends.
class Client {
 public:
  /// Returns whether to go on watching.
  using EventHandler = std::function<bool(const v1::WatchJobResponse&)>;

  /// `locate` is called for each new connection, and may start the daemon.
  explicit Client(std::function<rpc::Address()> locate, rpc::Patience patience = {});

  [[nodiscard]] const rpc::RemoteArrays& arrays() const { return arrays_; }

  /// Refuses what submit() would, without needing the problem's arrays.
  void validate(const v1::Problem& problem) const;
  /// These two make one job, however often they have to try.
  [[nodiscard]] v1::Job submit(const v1::Problem& problem) const;
  [[nodiscard]] v1::Job resume(const std::string& id, const v1::Problem& problem) const;
  [[nodiscard]] v1::Job get(const std::string& id) const;
  [[nodiscard]] v1::Job cancel(const std::string& id) const;
  /// A job that is not there is no error.
  void remove(const std::string& id) const;
  /// The newest `count` jobs.
  [[nodiscard]] v1::ListJobsResponse list(int count) const;
  /// Shows `on_event` each event, and each snapshot once. Returns the finished job, unless it was told to stop.
  [[nodiscard]] std::optional<v1::Job> watch(const std::string& id, const EventHandler& on_event) const;

  [[nodiscard]] v1::Reference add_reference(const v1::AddReferenceRequest& request) const;
  [[nodiscard]] v1::Reference remove_reference(const std::string& name) const;
  [[nodiscard]] v1::ListReferencesResponse list_references() const;

  [[nodiscard]] v1::ServerStatus status() const;

 private:
  template <class Method, class Request>
  auto call(Method method, const Request& request) const;

  mutable rpc::Connection connection_;
  rpc::RemoteArrays arrays_{connection_};
};

}  // namespace sim::client
