#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>

#include "kernels/advection/problem.h"
#include "kernels/euler/problem.h"
#include "kernels/flow/problem.h"
#include "kernels/molecular/problem.h"
#include "kernels/phase_field/problem.h"
#include "kernels/poisson/problem.h"
#include "kernels/solidification/problem.h"
#include "kernels/solver/output_plan.h"
#include "kernels/transport/problem.h"
#include "sim/v1/problem.pb.h"

namespace sim::spec {

constexpr std::size_t kMaxProblemBytes = 1 << 20;
constexpr std::size_t kMaxNameBytes = 200;

/// One alternative a problem kind. Each comes with make_solver, check_inputs_of, memory_bytes_of, result_shapes_of and
/// hash.
using Model = std::variant<advection::Problem, phase_field::Problem, poisson::Problem, flow::Problem, euler::Problem,
                           molecular::Problem, solidification::Problem, transport::Problem>;

/// What a problem means, with its defaults filled in.
struct Spec {
  Model model;
  Precision precision = Precision::kFloat64;
  OutputPlan output;
  int ranks = 1;

  /// Of a rank.
  [[nodiscard]] std::int64_t memory_bytes() const;
  /// Of its grid or mesh, or its atoms.
  [[nodiscard]] std::int64_t cell_count() const;
  /// 0 if they cannot be counted before the run.
  [[nodiscard]] std::int64_t known_steps() const;
  /// Of every field that the solver has.
  [[nodiscard]] std::map<std::string, Shape> result_shapes() const;
  /// Of those that the output asks for.
  [[nodiscard]] std::map<std::string, Shape> stored_shapes() const;
  /// Of those, at one step.
  [[nodiscard]] std::int64_t stored_bytes() const;
  /// Of the snapshots or final fields, and the series, as far as they can be counted before the run.
  [[nodiscard]] std::int64_t least_output_bytes() const;
  /// "v1:" and a hash of all that decides the answer.
  [[nodiscard]] std::string key() const;
  /// Refuses the input values that a solver would refuse, without a device.
  void check_inputs(const ArrayOpener& open_array) const;

  /// Refuses snapshots that are sure to take more than `most_bytes`, and makes any others stop there.
  void limit_snapshots(std::int64_t most_bytes);
};

/// Refuses a name that is not among the fields, and lists them.
void expect_field(const std::string& name, const std::map<std::string, Shape>& shapes);

/// Refuses an invalid problem, naming the field. It reads no array, and refuses any `file`.
Spec interpret(const v1::Problem& problem);

/// The problem with what it left open filled in: precision, device, method and longest step.
v1::Problem with_choices(v1::Problem problem, const Spec& spec);

/// The name of its kind, such as "poisson".
std::string kind_of(const v1::Problem& problem);

/// The field that decides how large the problem is, such as "grid.cells".
const char* size_field_of(const v1::Problem& problem);

/// Refuses a problem that needs more than the `available` bytes of a device.
void expect_room(const v1::Problem& problem, std::int64_t needed, std::int64_t available,
                 const std::string& device_name);

}  // namespace sim::spec
