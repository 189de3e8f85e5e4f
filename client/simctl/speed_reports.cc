#include "client/simctl/speed_reports.h"

#include <fmt/format.h>

#include <algorithm>

#include "client/simctl/reports.h"
#include "kernels/core/text.h"

namespace sim::simctl {
namespace {

constexpr double kLeastShareShown = 0.01;
constexpr int kMostDepth = 20;

std::string precise(double seconds) {
  if (seconds >= 1) return fmt::format("{:.3f} s ", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.2f} ms", 1e3 * seconds) : fmt::format("{:.2f} µs", 1e6 * seconds);
}

std::string title_of(const v1::KernelChoice& choice) {
  return fmt::format("{}, {}, {}", choice.kernel(), choice.precision() == v1::Problem::FLOAT32 ? "float32" : "float64",
                     choice.size_class());
}

}  // namespace

std::string describe_profile(const v1::Job& job) {
  const double peak = job.profile().peak_bytes_per_second();
  double total = 0;
  for (const v1::Profile::Timer& timer : job.profile().timers()) total += timer.depth() == 0 ? timer.seconds() : 0;
  const auto row_of = [](std::string name, const auto&... figures) {
    return std::vector<std::string>{std::move(name), fmt::format("{:>10}", figures)...};
  };
  Rows rows = {row_of("timer", "calls", "time", "a call", "share", "bytes", "GB/s", peak > 0 ? "of peak" : "")};
  int hidden = 0;
  bool in_steps = false;
  for (const v1::Profile::Timer& timer : job.profile().timers()) {
    if (timer.depth() == 0) in_steps = timer.name() == "compute";
    if (timer.depth() > 0 && timer.seconds() < kLeastShareShown * total && (!in_steps || timer.bytes() == 0)) {
      ++hidden;
      continue;
    }
    const double rate = timer.seconds() > 0 ? timer.bytes() / timer.seconds() : 0;
    rows.push_back(row_of(std::string(2 * std::clamp<std::size_t>(timer.depth(), 0, kMostDepth), ' ') + timer.name(),
                          fmt::format("{:.0f}", timer.calls()), precise(timer.seconds()),
                          precise(timer.seconds() / timer.calls()),
                          fmt::format("{:.1f}%", 100 * timer.seconds() / total),
                          timer.bytes() > 0 ? format_size(static_cast<std::int64_t>(timer.bytes())) : "",
                          rate > 0 ? fmt::format("{:.1f}", rate / 1e9) : "",
                          rate > 0 && peak > 0 ? fmt::format("{:.0f}%", 100 * rate / peak) : ""));
  }
  std::string text = (peak > 0 ? fmt::format("Profile, against a peak of {:.0f} GB/s\n", peak / 1e9) : "Profile\n") +
                     format_table(rows, "  ");
  if (hidden > 0) text += fmt::format("  and {} under 1%, which --json lists\n", count_of(hidden, "timer"));
  Rows kernels;
  for (const v1::KernelChoice& choice : job.kernels())
    kernels.push_back({title_of(choice), choice.variant(), lower_case(v1::KernelChoice::Source_Name(choice.source()))});
  return kernels.empty() ? text : text + "Kernels\n" + format_table(kernels, "  ");
}

std::string describe_tuning(const v1::Job& job) {
  std::string text;
  for (const v1::KernelChoice& choice : job.kernels()) {
    Rows rows;
    for (const v1::KernelChoice::Trial& trial : choice.trials()) {
      std::string remark = rows.empty() ? "default" : "";
      if (trial.variant() == choice.variant()) remark += rows.empty() ? ", chosen" : "chosen";
      if (!trial.rejection().empty()) remark = "rejected: " + trial.rejection();
      rows.push_back(
          {trial.variant(), trial.seconds() > 0 ? fmt::format("{:>10} a step", precise(trial.seconds())) : "", remark});
    }
    text += printable(fmt::format("{}, on {}", title_of(choice), choice.card())) + "\n" + format_table(rows, "  ");
  }
  return text;
}

}  // namespace sim::simctl
