#pragma once

#include <optional>
#include <string>
#include <thread>

#include "kernels/core/error.h"
#include "kernels/field/array.h"
#include "kernels/ranks/network.h"
#include "server/ranks/link.h"
#include "sim/worker/v1/ranks.pb.h"

namespace sim {

/// The ranks' end of RankCalls. All of them hear what the worker says, and only rank 0's words reach it. Rank 0 also
/// shows the worker its pulse, and ends at once if the worker goes, which makes the launcher end the others.
class WorkerLine {
 public:
  /// Borrows the network.
  WorkerLine(Network& network, const std::string& socket);

  // All ranks make these calls, and each read, together.
  [[nodiscard]] worker::v1::RankOrder next_order();
  void report(const worker::v1::RankReport& report, std::span<const std::byte> bytes = {});
  /// An array that the worker offers. It borrows this.
  [[nodiscard]] std::unique_ptr<ArraySource> open(const std::string& name, const ArrayInfo& info);
  void fetch(const worker::v1::Piece& piece, std::span<std::byte> out);

  /// Tells the worker, whether this rank has failed alone or all have, and ends the process.
  [[noreturn]] void give_up(const Error& error);

 private:
  void watch_worker(const std::stop_token& done);

  Network& network_;
  std::optional<RankLink> link_;
  std::jthread watcher_;  // last, so that it ends first
};

}  // namespace sim
