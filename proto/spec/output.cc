#include "proto/spec/output.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "kernels/core/fail.h"
#include "kernels/core/portable.h"
#include "proto/spec/sections.h"

namespace sim::spec {
namespace {

// One of the two kinds of output, as the message has it.
struct Request {
  const char* prefix;
  const char* things;
  std::int64_t most;
  int every;
  const google::protobuf::RepeatedField<double>& times;
  const v1::LogSpacing* log;
};

std::vector<double> log_spaced(const Request& request, const Schedule& time) {
  const v1::LogSpacing& log = *request.log;
  const auto* fixed = std::get_if<FixedSteps>(&time);
  const double first_step = fixed != nullptr ? fixed->step : std::get<AdaptiveSteps>(time).first_step;
  const double start = log.has_start() ? log.start() : std::min(first_step, end_of(time));
  if (log.per_decade() < 1)
    refuse("output.{}_log.per_decade: must be given and positive, not {}", request.prefix, log.per_decade());
  if (!(start > 0) || start > end_of(time)) {
    refuse("output.{}_log.start: must be above 0 and within the run, which ends at {:g}, not {}", request.prefix,
           end_of(time), start);
  }
  const double count = 1 + std::floor(log.per_decade() * (std::log10(end_of(time)) - std::log10(start)) + 1e-9);
  if (count > static_cast<double>(request.most)) {
    refuse("output.{}_log: {} {} are more than the limit of {}", request.prefix, count, request.things, request.most);
  }
  std::vector<double> times(static_cast<std::size_t>(count));
  for (int index = 0; double& moment : times) {
    // To 12 digits, so that whole decades are the numbers that a user would type.
    const double exponent = std::log10(start) + static_cast<double>(index++) / log.per_decade();
    const std::string digits = fmt::format("{:.12g}", std::pow(10.0, exponent));
    std::from_chars(digits.data(), digits.data() + digits.size(), moment);
    moment = std::min(moment, end_of(time));
  }
  return times;
}

// The times that it asks for, ascending.
std::vector<double> read_request(const Request& request, const Schedule& time) {
  const auto* fixed = std::get_if<FixedSteps>(&time);
  if (request.every < 0) refuse("output.{}_every: {} is negative", request.prefix, request.every);
  if (fixed != nullptr && request.every > 0 && fixed->count / request.every > request.most) {
    refuse("output.{}_every: {} gives {} {}, more than the limit of {}; use at least {}", request.prefix, request.every,
           fixed->count / request.every, request.things, request.most, divide_up(fixed->count, request.most));
  }
  if (std::ranges::count(std::array{request.every > 0, !request.times.empty(), request.log != nullptr}, true) > 1) {
    refuse("output: give only one of {0}_every, {0}_times and {0}_log", request.prefix);
  }
  if (request.log != nullptr) return log_spaced(request, time);
  if (request.times.size() > request.most) {
    refuse("output.{}_times: {} {} are more than the limit of {}", request.prefix, request.times.size(), request.things,
           request.most);
  }
  std::vector<double> times(request.times.begin(), request.times.end());
  for (const double moment : times) {
    if (moment < 0 || (fixed != nullptr ? fixed->first_reaching(moment) > fixed->count : moment > end_of(time))) {
      refuse("output.{}_times: {} is outside the run, which goes from 0 to {:g}", request.prefix, moment, end_of(time));
    }
  }
  std::ranges::sort(times);
  return times;
}

// As many as can be counted before the run.
std::int64_t count_dumps(const OutputPlan& plan, const Schedule& time) {
  if (plan.dump_every < 0) refuse("output.dump_every: {} is negative", plan.dump_every);
  if (plan.dump_from < 0) refuse("output.dump_from: {} is negative", plan.dump_from);
  if (plan.dump_from > 0 && plan.dump_every == 0) refuse("output.dump_from: needs dump_every");
  if (plan.dump_every == 0) return 0;
  const auto* fixed = std::get_if<FixedSteps>(&time);
  if (fixed == nullptr) return 1;
  const std::int64_t steps = fixed->count - plan.dump_from;
  if (steps < 0) refuse("output.dump_from: {} is past the last step, {}", plan.dump_from, fixed->count);
  if (steps / plan.dump_every > kMaxSnapshots) {
    refuse("output.dump_every: {} gives {} dumps, more than the limit of {}; use at least {}, or a later dump_from",
           plan.dump_every, steps / plan.dump_every, kMaxSnapshots, divide_up(steps, kMaxSnapshots));
  }
  return 1 + steps / plan.dump_every;
}

}  // namespace

OutputPlan read_output(const v1::Output& output, const Schedule& time) {
  OutputPlan plan{
      .series_every = output.series_every(),
      .snapshot_every = output.snapshot_every(),
      .dump_every = output.dump_every(),
      .dump_from = output.dump_from(),
      .snapshot_times =
          read_request({"snapshot", "snapshots", kMaxSnapshots, output.snapshot_every(), output.snapshot_times(),
                        output.has_snapshot_log() ? &output.snapshot_log() : nullptr},
                       time),
      .series_times = read_request({"series", "rows", kMaxSeriesRows, output.series_every(), output.series_times(),
                                    output.has_series_log() ? &output.series_log() : nullptr},
                                   time)};
  plan.sure_snapshots = std::ssize(plan.snapshot_times);
  if (const auto* fixed = std::get_if<FixedSteps>(&time); plan.snapshot_every > 0)
    plan.sure_snapshots = 1 + (fixed != nullptr ? fixed->count / plan.snapshot_every : 0);
  plan.sure_snapshots = std::max(plan.sure_snapshots, count_dumps(plan, time));
  plan.sure_rows = std::ssize(plan.series_times);
  if (const auto* fixed = std::get_if<FixedSteps>(&time); fixed != nullptr && plan.series_every > 0)
    plan.sure_rows = fixed->count / plan.series_every;
  plan.fields = {output.fields().begin(), output.fields().end()};
  if (output.precision() != v1::Problem::PRECISION_UNSPECIFIED) plan.precision = read_precision(output.precision(), {});
  return plan;
}

OutputPlan read_steady_output(const v1::Output& output, int max_iterations) {
  if (!output.snapshot_times().empty() || !output.series_times().empty() || output.has_snapshot_log() ||
      output.has_series_log()) {
    refuse("output: a steady problem has no times; use series_every or snapshot_every, which count iterations");
  }
  OutputPlan plan = read_output(output, FixedSteps::counted(1, max_iterations));
  plan.series_every = std::max<std::int64_t>(plan.series_every, 1);
  plan.sure_snapshots = std::min<std::int64_t>(plan.sure_snapshots, 1);
  plan.sure_rows = 0;
  return plan;
}

}  // namespace sim::spec
