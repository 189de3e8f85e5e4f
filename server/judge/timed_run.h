#pragma once

#include <optional>

#include "kernels/field/array.h"
#include "proto/spec/verdict.h"
#include "server/judge/sandbox.h"
#include "sim/worker/v1/judging.pb.h"

namespace sim::judge {

struct Trial {
  const v1::ContestProblem& rules;
  const worker::v1::PreparedProblem& problem;
  ArrayOpener open_array;
};

struct Run {
  v1::Entry::Verdict verdict;
  std::optional<double> seconds;  ///< if it gave an answer
  std::string message;
  std::string output;
};

/// Runs the program once: hands it the inputs when it asks, times it, and checks its answer.
Run time_program(const View& view, const Program& program, const Trial& trial, const std::function<void()>& tend);

}  // namespace sim::judge
