#pragma once

#include <memory>
#include <string>

#include "kernels/field/array.h"

namespace grpc {
class Channel;
}

namespace sim::rpc {

/// The calling side of ArrayService, for clients and workers. Any thread may use it.
class RemoteArrays {
 public:
  explicit RemoteArrays(std::shared_ptr<grpc::Channel> channel) : channel_(std::move(channel)) {}

  [[nodiscard]] bool has(const std::string& digest) const;

  /// Returns once the array is on the server's disk, with the digest that both ends computed.
  [[nodiscard]] StoredArray upload(ArraySource& source) const;

  /// Streams the array as it is read. A read from first to last throws kCorruptData unless it matches its digest.
  [[nodiscard]] std::unique_ptr<ArraySource> open(const StoredArray& array) const;

 private:
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace sim::rpc
