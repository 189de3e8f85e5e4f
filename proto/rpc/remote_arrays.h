#pragma once

#include <memory>
#include <optional>
#include <string>

#include "kernels/field/box.h"
#include "proto/rpc/connection.h"

namespace sim::rpc {

/// The calling side of ArrayService, for clients and workers. Any thread may use it. It borrows the connection, as
/// what it opens does, and a transfer goes on where it broke for as long as that persists.
class RemoteArrays {
 public:
  explicit RemoteArrays(Connection& connection, std::string worker_id = "")
      : connection_(connection), worker_id_(std::move(worker_id)) {}

  /// For reading the arrays of a job's owner, who may be another user if the caller is an admin.
  [[nodiscard]] RemoteArrays of(std::string owner) const;

  /// Sends only what the server lacks of the array with this digest, and returns once it is on the server's disk.
  /// Throws kCorruptData if the source has other bytes.
  void upload(ArraySource& source, const std::string& digest) const;

  /// The same in one pass over the source, whose digest it returns. It cannot go on after a break.
  [[nodiscard]] StoredArray upload(ArraySource& source) const;

  /// Streams the array as it is read. A read from first to last throws kCorruptData unless it matches its digest.
  [[nodiscard]] std::unique_ptr<ArraySource> open(const StoredArray& array) const;

  /// Streams a part, which the server cuts and checks.
  [[nodiscard]] std::unique_ptr<ArraySource> open(const StoredArray& array, const Box& box) const;

 private:
  Connection& connection_;
  std::string worker_id_;
  std::string owner_;
};

}  // namespace sim::rpc
