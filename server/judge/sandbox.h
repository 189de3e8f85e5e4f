#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

#include "kernels/core/stopwatch.h"
#include "server/judge/excerpt.h"
#include "server/judge/view.h"
#include "server/sandbox/orders.h"

namespace sim::judge {

/// A command for the sandbox's shell, and its bounds.
struct Program {
  sandbox::Order order;
  std::string command;
  double seconds = 0;
  std::int64_t output_bytes = 0;
  int tree_in = -1;  ///< descriptors, as the order's purpose needs them
  int tree_out = -1;
  int compute_capability = 0;  ///< what nvcc's -arch=native is to mean
};

struct Ending {
  sandbox::Breach breach = sandbox::Breach::kNone;
  int wait_status = 0;
  std::string output;

  /// Completes "the program ...". Empty if it did nothing wrong.
  std::string complaint;
};

/// One program in a fresh sandbox, from the calling thread, which must outlive it. Trouble that is not the program's
/// doing is kJudgeFault.
class Sandbox {
 public:
  /// `tend` is called several times a second while it waits, and may throw.
  Sandbox(const View& view, Program program, std::function<void()> tend);
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  /// Kills what is left.
  ~Sandbox();

  /// The judge's end of the socket of proto/toolkit/wire.h.
  [[nodiscard]] int channel() const { return channel_.get(); }
  /// Returns true as soon as the channel can be read, and false once the program has ended.
  bool await_request();
  void close_channel() { channel_ = Descriptor(); }
  /// For time that the program has spent waiting for the judge.
  void allow_more(double seconds) { program_.seconds += seconds; }

  /// Closes the channel, and waits until no process is left.
  Ending finish();

 private:
  bool read_output();
  void read_report();
  void stop(sandbox::Breach breach);
  void enforce_time();
  [[nodiscard]] std::string complain(sandbox::Breach breach) const;

  Program program_;
  double stated_seconds_ = program_.seconds;
  std::function<void()> tend_;
  std::int64_t kills_before_;
  Descriptor channel_;
  Descriptor control_;
  Descriptor output_;
  pid_t pid_ = 0;
  Excerpt excerpt_;
  Stopwatch clock_;  // from the launch, then from the program's start, then from a stop
  bool started_ = false;
  std::optional<sandbox::Breach> stopped_for_;
  std::optional<sandbox::Report> ended_;
};

}  // namespace sim::judge
