#include "client/trace.h"

#include <nlohmann/json.hpp>

#include <cmath>

#include "kernels/core/fail.h"
#include "kernels/device/profiler.h"
#include "proto/spec/messages.h"

namespace sim::client {
namespace {

constexpr int kHost = 1;
constexpr int kGpu = 2;
constexpr std::int64_t kColumns = sizeof(Profile::Call) / sizeof(double);

nlohmann::json naming(const char* what, int track, const std::string& name) {
  return {{"ph", "M"}, {"name", what}, {"pid", 1}, {"tid", track}, {"args", {{"name", name}}}};
}

// In microseconds that a double holds exactly, so that rounding lets no call stick out of the one around it.
double instant(double seconds) { return std::round(seconds * 8e6) / 8; }

}  // namespace

std::string format_trace(const v1::Job& job, ArraySource& calls) {
  const Shape& shape = calls.info().shape;
  if (shape.size() != 2 || shape[1] != kColumns || std::cmp_greater(shape[0], Profile::kMostCalls))
    fail(Reason::kCorruptData, "a trace has the shape {}", format_shape(shape));
  std::vector<double> values(calls.info().count());
  read_values(calls, 0, std::span(values));

  const bool on_gpu = job.device().kind() == v1::Device::GPU;
  std::string events =
      naming("process_name", kHost, spec::title_of(job)).dump() + ",\n" + naming("thread_name", kHost, "host").dump();
  if (on_gpu) events += ",\n" + naming("thread_name", kGpu, job.device().name()).dump();
  for (std::span<const double> row = values; !row.empty(); row = row.subspan(kColumns)) {
    const Profile::Call call{row[0], row[1], row[2], row[3], row[4], row[5]};
    if (const bool known = call.timer >= 0 && call.timer < job.profile().timers_size(); !known)
      fail(Reason::kCorruptData, "a trace names no timer");
    const auto add = [&](int track, double start, double seconds) {
      nlohmann::json event = {{"ph", "X"},
                              {"name", job.profile().timers(static_cast<int>(call.timer)).name()},
                              {"pid", 1},
                              {"tid", track},
                              {"ts", instant(start)},
                              {"dur", instant(start + seconds) - instant(start)}};
      if (call.bytes > 0) event["args"]["bytes"] = static_cast<std::int64_t>(call.bytes);
      events += ",\n" + event.dump();
    };
    add(kHost, call.host_start, call.host_seconds);
    if (on_gpu) add(kGpu, call.device_start, call.device_seconds);
  }
  return "{\"traceEvents\":[\n" + events + "\n]}\n";
}

}  // namespace sim::client
