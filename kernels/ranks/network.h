#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace sim {

struct Message {
  int peer;
  std::byte* data;
  std::int64_t bytes;
};

/// Carries one batch of messages at a time. Between two ranks, they arrive in the order in which they were sent; so all
/// ranks must start their routes in one order, and finish them in one order.
class Route {
 public:
  Route() = default;
  Route(const Route&) = delete;
  Route& operator=(const Route&) = delete;
  virtual ~Route() = default;

  /// After the work that is queued. Until finish(), nothing may write what it sends, or use what it receives.
  virtual void start(std::span<const Message> sends, std::span<const Message> receives) = 0;
  /// Work that is queued afterwards finds the messages there.
  virtual void finish() = 0;
};

/// Joins the ranks of a job, in host memory. This is all that the solvers need of MPI. One thread at a time.
class Network {
 public:
  Network() = default;
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  virtual ~Network() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int count() const = 0;

  [[nodiscard]] virtual std::unique_ptr<Route> open_route() = 0;

  // Every rank must call these, with spans of the same size.
  /// From rank 0.
  virtual void broadcast(std::span<std::byte> bytes) = 0;
  /// Puts each rank's bytes side by side.
  virtual void gather_all(std::span<const std::byte> own, std::span<std::byte> all) = 0;
};

}  // namespace sim
