#pragma once

#include <functional>
#include <memory>
#include <string>

#include "proto/rpc/address.h"
#include "proto/rpc/remote_arrays.h"
#include "sim/v1/job_service.pb.h"
#include "sim/v1/reference_service.pb.h"
#include "sim/v1/server_service.pb.h"

namespace sim::client {

/// A connection to a daemon. Any thread may use it. A call throws the Error that the server gave, or kUnreachable.
class Client {
 public:
  explicit Client(rpc::Address address);

  [[nodiscard]] const rpc::RemoteArrays& arrays() const { return arrays_; }

  /// Refuses what submit() would, without needing the problem's arrays.
  void validate(const v1::Problem& problem) const;
  [[nodiscard]] v1::Job submit(const v1::Problem& problem) const;
  [[nodiscard]] v1::Job get(const std::string& id) const;
  [[nodiscard]] v1::Job cancel(const std::string& id) const;
  /// The newest `count` jobs.
  [[nodiscard]] v1::ListJobsResponse list(int count) const;
  /// Shows `on_event` each event, and returns the finished job.
  [[nodiscard]] v1::Job watch(const std::string& id,
                              const std::function<void(const v1::WatchJobResponse&)>& on_event) const;

  [[nodiscard]] v1::Reference add_reference(const v1::AddReferenceRequest& request) const;
  [[nodiscard]] v1::Reference remove_reference(const std::string& name) const;
  [[nodiscard]] v1::ListReferencesResponse list_references() const;

  [[nodiscard]] v1::ServerStatus status() const;

 private:
  rpc::Address address_;
  std::shared_ptr<grpc::Channel> channel_;
  rpc::RemoteArrays arrays_;
};

}  // namespace sim::client
