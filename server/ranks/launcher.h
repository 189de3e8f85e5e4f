#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "kernels/core/error.h"
#include "kernels/core/file.h"
#include "sim/worker/v1/ranks.pb.h"

namespace sim {

/// Why this host cannot start ranks. Empty if it can.
std::string why_no_mpi(bool allocated);

/// mpirun or srun, running simrank. It ends when this does, or the calling thread.
class Launcher {
 public:
  /// Rank 0 is to dial the socket of that name. Throws kNoSuchDevice without MPI.
  Launcher(const worker::v1::Launch& launch, const std::string& socket);
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher() { end(); }

  [[nodiscard]] bool ends_within(double seconds);

  /// Ends the ranks, and tells what had gone wrong: one's own error, or else kWorkerLost.
  [[nodiscard]] Error cause_of_loss();

 private:
  void end() noexcept;

  std::string program_;
  Descriptor output_ = memory_file();
  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace sim
