#pragma once

#include <google/protobuf/message_lite.h>

#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "kernels/core/file.h"

namespace sim {

/// The socket between a worker and rank 0 of its job, on one host. It carries messages, each of which may be followed
/// by raw bytes. Any thread may send, and one receives. All throw kWorkerLost once the other end has gone.
class RankLink {
 public:
  /// `tend` is called about ten times a second while it waits, and may throw.
  RankLink(Descriptor socket, std::function<void()> tend) : socket_(std::move(socket)), tend_(std::move(tend)) {}

  void send(const google::protobuf::MessageLite& message, std::span<const std::byte> bytes = {});
  /// A serialised message.
  [[nodiscard]] std::string receive_message();
  void receive(std::span<std::byte> bytes);

  /// Whether the other end goes within that time.
  [[nodiscard]] bool await_hangup(double seconds) const;

 private:
  void write(std::span<const std::byte> bytes);
  void await(short event) const;

  Descriptor socket_;
  std::function<void()> tend_;
  std::mutex sending_;
};

/// Waits for one connection, from a process of the same user. It has no file to clean up.
class RankListener {
 public:
  RankListener();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::optional<Descriptor> accept(double seconds) const;

 private:
  std::string name_;
  Descriptor socket_;
};

Descriptor dial_worker(const std::string& name);

}  // namespace sim
