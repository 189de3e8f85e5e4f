#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <typeindex>
#include <vector>

#include "kernels/core/stopwatch.h"
#include "kernels/device/instruments.h"

namespace sim {

/// Tells when a GPU came to points in its queue. It never throws: the next launch reports any fault.
class Timeline : public Instrument {
 public:
  /// So many marks may be unread.
  static constexpr std::size_t kMostMarks = 2048;

  /// Each queues a mark, and opens or closes a range for NVIDIA's tools.
  virtual void open(const char* name) noexcept = 0;
  virtual void close() noexcept = 0;
  /// Waits for the oldest unread mark, and returns its seconds since the timeline was made.
  virtual double read() noexcept = 0;

  [[nodiscard]] virtual double peak_bytes_per_second() const = 0;
};

/// Of this thread's queue on the current GPU.
std::unique_ptr<Timeline> make_gpu_timeline();

/// The fields are those of sim.v1.Profile.
struct Profile {
  struct Total {
    std::string name;
    int depth = 0;
    double calls = 0;
    double seconds = 0;
    double bytes = 0;
  };

  struct Call {
    double timer;
    double host_start;
    double host_seconds;
    double device_start;
    double device_seconds;
    double bytes;
  };

  static constexpr std::size_t kMostCalls = 100'000;

  std::vector<Total> timers;
  std::vector<Call> trace;
  double peak_bytes_per_second = 0;
};

/// Adds up nested timers, in bounded memory. It waits for the GPU only when it is far ahead of it.
class Profiler final : public Timers {
 public:
  /// Without a timeline, work is done by the time that its timer ends, as on the CPU.
  explicit Profiler(std::unique_ptr<Timeline> timeline = nullptr) : timeline_(std::move(timeline)) {}

  void begin(const char* name, double bytes) override;
  void begin(const std::type_info& body, double bytes) override;
  void end() noexcept override;

  /// Once every timer has ended.
  [[nodiscard]] Profile finish();

 private:
  struct Node {
    Profile::Total total;
    std::vector<int> children{};  // in the order of their first calls
  };

  struct Mark {
    int node;  // -1 for an end
    double host_time;
    double bytes;
  };

  struct OpenCall {
    Profile::Call call;
    std::size_t place;  // in the trace, if it is there
  };

  [[nodiscard]] int child_named(const char* name);
  void queue(const Mark& mark);
  void settle_oldest();

  Stopwatch clock_;
  std::unique_ptr<Timeline> timeline_;
  std::map<std::type_index, std::string> body_names_;
  std::vector<Node> nodes_{Node{{.name = "", .depth = -1}}};  // the first is the root
  std::vector<int> path_{0};                                  // where the host is
  std::deque<Mark> unread_;
  std::vector<OpenCall> open_;  // where the device is
  std::vector<Profile::Call> trace_;
};

}  // namespace sim
