#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <map>
#include <random>
#include <string>
#include <vector>

#include "tests/support/job_case.h"
#include "tests/support/thread_ranks.h"

namespace sim::testing {

/// A problem's run on some ranks, as rank 0 sees it.
struct SharedRun {
  using Values = std::vector<double>;

  struct State {
    std::map<std::string, double> numbers;
    std::map<std::string, std::pair<ArrayInfo, Values>> arrays;
  };

  /// It is observed and saved at this step, which falls between two exchanges of any halo.
  static constexpr int kPause = 3;

  /// Any stored input has random values from 0 to 1.
  SharedRun(Target target, const std::string& text, Changes changes, int ranks, const State* from = nullptr) {
    changes.push_back(fmt::format("resources.ranks={}", ranks));
    const v1::Problem problem = problem_from(text, changes);
    if (ranks == 1) run(target, problem, from);
    if (ranks == 1) return;
    on_ranks(ranks, target.device, [&](Ranks& own) {
      SharedRun view;
      view.run({target.device, target.precision, &own}, problem, from);
      if (own.rank() == 0) *this = std::move(view);
    });
  }

  std::map<std::string, Values> fields;
  std::map<std::string, double> numbers;  ///< the series at the pause and the end, and the metrics
  std::vector<std::string> warnings;
  State saved;
  Tally sent;  ///< in the steps after the pause
  std::int64_t steps = 0;

 private:
  SharedRun() = default;

  static std::unique_ptr<ArraySource> open_random(const StoredArray& array) {
    std::mt19937 random(std::hash<std::string>()(array.digest));
    Values values(array.info.count());
    for (double& value : values) value = std::uniform_real_distribution<float>()(random);
    return in_precision(array.info.precision, std::make_unique<HostArray<double>>(array.info.shape, values));
  }

  void run(Target target, const v1::Problem& problem, const State* from) {
    const std::unique_ptr<Solver> solver = std::move(JobCase(target, problem, open_random).solver);
    if (from != nullptr) restore(*solver, *from);
    if (from == nullptr) observe(*solver, " at the start");
    solver->advance({.step = kPause});
    if (!solver->finished()) save(*solver);
    observe(*solver, " at the pause");
    const Tally before = target.ranks == nullptr ? Tally() : target.ranks->tally();
    solver->advance({});
    if (target.ranks != nullptr) sent = target.ranks->tally() - before;
    observe(*solver, "");
    steps = solver->now().step;
    for (const auto& [name, value] : solver->metrics()) numbers[name] = value;
    for (const auto& [name, field] : solver->fields()) fields[name] = all_values(*field);
    if (const std::optional<Error> failure = solver->failure()) throw Error(*failure);
  }

  void observe(Solver& solver, const std::string& when) {
    const Observation observation = solver.observe();
    for (const auto& [name, value] : observation.series) numbers[name + when] = value;
    warnings.insert(warnings.end(), observation.warnings.begin(), observation.warnings.end());
  }

  void save(Solver& solver) {
    Archive archive;
    solver.keep(archive);
    saved.numbers = archive.state().numbers;
    for (const auto& [name, array] : archive.state().arrays) saved.arrays[name] = {array->info(), all_values(*array)};
  }

  static void restore(Solver& solver, const State& from) {
    SavedState state{from.numbers, {}};
    for (const auto& [name, array] : from.arrays) {
      state.arrays[name] =
          in_precision(array.first.precision, std::make_unique<HostArray<double>>(array.first.shape, array.second));
    }
    Archive archive(std::move(state));
    solver.keep(archive);
  }
};

}  // namespace sim::testing
