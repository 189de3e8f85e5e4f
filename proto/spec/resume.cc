#include "proto/spec/resume.h"

#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <cmath>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/sections.h"
#include "proto/spec/spec.h"

namespace sim::spec {
namespace {

double end_time(const v1::Problem& problem) {
  return problem.has_time() ? end_of(read_schedule(problem.time(), /*driven=*/false)) : 0;
}

// Without all that cannot change a run up to the time `end`.
v1::Problem up_to(double end, v1::Problem problem) {
  const bool steady = !problem.has_time();
  problem.clear_name();
  problem.clear_device();
  problem.clear_check();
  problem.clear_profile();
  problem.clear_tuning();
  problem.clear_reduction();
  problem.clear_resources();
  problem.clear_time_limit_seconds();
  problem.mutable_time()->clear_stop();
  if (problem.has_poisson()) {
    problem.mutable_poisson()->clear_tolerance();
    problem.mutable_poisson()->clear_max_iterations();
  }
  if (problem.has_euler()) {
    problem.mutable_euler()->clear_tolerance();
    problem.mutable_euler()->clear_max_iterations();
  }
  if (problem.has_transport()) {
    if (steady) problem.mutable_transport()->clear_tolerance();
    problem.mutable_transport()->clear_max_iterations();
  }
  v1::Output& output = *problem.mutable_output();
  output.clear_keep_checkpoint();
  output.clear_dump_every();
  output.clear_dump_from();
  for (auto* times : {output.mutable_snapshot_times(), output.mutable_series_times()}) {
    std::ranges::sort(*times);
    times->erase(std::ranges::upper_bound(*times, end), times->end());
  }
  return problem;
}

void expect_same_start(const v1::Problem& earlier, const v1::Problem& later) {
  std::string differences;
  google::protobuf::util::MessageDifferencer differencer;
  differencer.ReportDifferencesToString(&differences);
  const double end = std::min(end_time(earlier), end_time(later));
  if (differencer.Compare(up_to(end, earlier), up_to(end, later))) return;
  refuse(
      "a job is resumed as it was, but for its end, name, device, ranks, check, time limit, profile, tuning, "
      "reduction, dumps "
      "and later output times; submit it anew for this change ({})",
      printable(shorten(differences.substr(0, differences.find('\n')), 200)));
}

// Where the job has ended, or else a point that its checkpoint is not past.
Instant reached_by(const v1::Job& job) {
  const Schedule schedule = read_schedule(job.problem().time(), /*driven=*/false);
  const v1::Progress& progress = job.progress();
  const int saved = job.checkpoint_step();
  if (job.state() == v1::Job::SUCCEEDED) return {progress.step(), end_of(schedule)};
  if (const auto* fixed = std::get_if<FixedSteps>(&schedule)) return {saved, fixed->time_at(saved)};
  return progress.step() >= saved ? Instant{progress.step(), progress.time()} : Instant{saved, end_of(schedule)};
}

void expect_later_end(const v1::Job& earlier, const v1::Problem& later) {
  if (earlier.state() != v1::Job::SUCCEEDED && end_time(later) == end_time(earlier.problem())) return;
  if (const Instant reached = reached_by(earlier); end_time(later) <= reached.time)
    refuse("time: job {} has reached step {}, at time {:g}; give a later end", earlier.id(), reached.step,
           reached.time);
}

void expect_further_goal(const v1::Job& earlier, const v1::Problem& later) {
  const auto goal_of = [](const v1::Problem& problem) {
    const Model model = interpret(problem).model;
    if (const auto* transport = std::get_if<transport::Problem>(&model)) return transport->goal;
    return problem.has_euler() ? std::get<euler::Problem>(model).goal : std::get<poisson::Problem>(model).settings.goal;
  };
  const std::string kind = kind_of(later);
  const krylov::Goal from = goal_of(earlier.problem());
  const krylov::Goal to = goal_of(later);
  if (to.max_iterations < from.max_iterations)
    refuse("{}.max_iterations: may not be less than the {} of job {}", kind, from.max_iterations, earlier.id());
  if (to.tolerance > from.tolerance || (to.tolerance == from.tolerance && earlier.state() == v1::Job::SUCCEEDED))
    refuse("{}.tolerance: job {} had {:g}; give a smaller one", kind, earlier.id(), from.tolerance);
}

}  // namespace

void expect_continuation(const v1::Job& earlier, const v1::Problem& later) {
  expect_same_start(earlier.problem(), later);
  later.has_time() ? expect_later_end(earlier, later) : expect_further_goal(earlier, later);
}

void expect_resumable(const v1::Job& job) {
  if (!job.has_grading()) return;
  fail(Reason::kWrongState, "job {} is a contest's work, and cannot be resumed; see `simctl regrade --help`", job.id());
}

}  // namespace sim::spec
