#include "proto/spec/transport.h"

#include <algorithm>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/in_range.h"
#include "proto/spec/linear_solve.h"
#include "proto/spec/mesh.h"
#include "proto/spec/output.h"
#include "proto/spec/reduction.h"
#include "proto/spec/sections.h"

namespace sim::spec {
namespace {

constexpr int kIterationsARow = 20;

// Reads the inputs that may use t, if there is a time.
class ForcingReader {
 public:
  ForcingReader(const v1::Problem& problem, std::int64_t cells)
      : inputs(problem, Shape{cells}), unsteady_(problem.has_time()) {}

  [[nodiscard]] InputField read(const v1::InputField& given, const std::string& path) const {
    return unsteady_ ? inputs.timed(given, path) : inputs.steady(given, path);
  }

  InputReader inputs;

 private:
  bool unsteady_;
};

std::vector<InputField> read_carrying_flow(const v1::Transport& given, int dimensions, const ForcingReader& reader) {
  if (given.has_w() && dimensions == 2) refuse("transport.w: the mesh is 2D");
  std::vector<InputField> velocity = {reader.read(or_constant(given.has_u(), given.u(), 0), "transport.u"),
                                      reader.read(or_constant(given.has_v(), given.v(), 0), "transport.v"),
                                      reader.read(or_constant(given.has_w(), given.w(), 0), "transport.w")};
  velocity.resize(std::ranges::all_of(velocity, &InputField::is_zero) ? 0 : dimensions);
  return velocity;
}

std::vector<transport::Condition> read_group_conditions(const v1::Transport& given, const mesh::Outline& outline,
                                                        const ForcingReader& reader) {
  std::vector<transport::Condition> conditions;
  for (const v1::Boundary& boundary : given.boundary()) {
    if (boundary.on().empty() || boundary.condition_case() == v1::Boundary::CONDITION_NOT_SET)
      refuse(
          R"(transport.boundary: give groups and a value or a flux, such as {{ on: "inlet" value {{ constant: 1 }} }})");
    const v1::InputField& field = boundary.has_value() ? boundary.value() : boundary.flux();
    for (const std::string& group : read_group_names(boundary.on(), outline, "transport.boundary.on")) {
      const std::string path = fmt::format("transport.boundary.{}.{}", group, boundary.has_value() ? "value" : "flux");
      if (field.has_array() || field.has_file() || field.has_result()) refuse("{}: give a constant or a formula", path);
      conditions.push_back({group, boundary.has_value(), reader.read(field, path)});
    }
  }
  std::ranges::sort(conditions, {}, &transport::Condition::group);
  const auto twice = std::ranges::adjacent_find(conditions, {}, &transport::Condition::group);
  if (twice != conditions.end()) refuse("transport.boundary.on: {} has two conditions", quote(twice->group));
  return conditions;
}

// Options that do not apply are ignored, so that one file can be run with each method.
void read_way_to_solve(const v1::Problem& problem, transport::Problem& model) {
  const v1::Transport& given = problem.transport();
  model.goal = read_goal(if_given(given.has_tolerance(), given.tolerance()),
                         given.has_max_iterations() ? given.max_iterations() : model.goal.max_iterations, "transport.");
  if (model.flows() && given.method() == v1::Transport::CONJUGATE_GRADIENTS)
    refuse("transport.method: CONJUGATE_GRADIENTS needs a symmetric matrix, and so no velocity; use BICGSTAB");
  if (model.flows() || given.method() == v1::Transport::BICGSTAB) model.method = transport::Method::kBiCgStab;
  if (given.preconditioner() == v1::Transport::JACOBI) model.preconditioner = transport::Preconditioner::kJacobi;
  if (given.preconditioner() == v1::Transport::DILU_EXACT) {
    if (problem.device() == v1::Problem::GPU)
      refuse(
          "transport.preconditioner: DILU_EXACT runs only on the CPU; on a GPU, DILU comes nearer to it with more "
          "sweeps");
    model.preconditioner = transport::Preconditioner::kExactDilu;
  }
  if (given.has_sweeps()) model.sweeps = in_range("transport.sweeps", given.sweeps(), 1, transport::kMaxSweeps);
}

}  // namespace

Spec interpret_transport(const v1::Problem& problem) {
  transport::Problem model{.mesh = read_mesh_source(problem)};
  const mesh::Outline outline = outline_of(model.mesh);
  const v1::Transport& given = problem.transport();
  const ForcingReader reader(problem, outline.cells);
  model.reduction = read_reduction(problem.reduction(), outline.cells);
  model.coefficient =
      reader.inputs.steady(or_constant(given.has_coefficient(), given.coefficient(), 1), "transport.coefficient");
  model.absorption =
      reader.inputs.steady(or_constant(given.has_absorption(), given.absorption(), 0), "transport.absorption");
  for (const InputField* input : {&model.coefficient, &model.absorption}) {
    if (const double value = constant_value(*input, {}).value_or(0); value < 0)
      refuse("{}: {} is negative", input->label, value);
  }
  model.initial = reader.inputs.initial(or_constant(given.has_initial(), given.initial(), 0), "transport.initial");
  model.source = reader.read(or_constant(given.has_source(), given.source(), 0), "transport.source");
  model.velocity = read_carrying_flow(given, outline.dimensions, reader);
  model.conditions = read_group_conditions(given, outline, reader);
  model.limited = given.convection() != v1::Transport::UPWIND;
  model.second_order_in_time = given.scheme() == v1::Transport::BDF2;
  read_way_to_solve(problem, model);

  OutputPlan output = problem.has_time()
                          ? read_output(problem.output(), model.unsteady.emplace(read_fixed_steps(problem.time())))
                          : read_steady_output(problem.output(), model.goal.max_iterations);
  if (!problem.has_time() && problem.output().series_every() == 0) output.series_every = kIterationsARow;
  return {std::move(model), read_precision(problem.precision(), Precision::kFloat64), std::move(output)};
}

void note_choices(const transport::Problem& model, v1::Problem& problem) {
  v1::Transport& message = *problem.mutable_transport();
  message.set_method(model.method == transport::Method::kBiCgStab ? v1::Transport::BICGSTAB
                                                                  : v1::Transport::CONJUGATE_GRADIENTS);
  if (model.preconditioner == transport::Preconditioner::kDilu) {
    message.set_preconditioner(v1::Transport::DILU);
    message.set_sweeps(model.sweeps);
  }
  if (model.preconditioner == transport::Preconditioner::kExactDilu) problem.set_device(v1::Problem::CPU);
  note_choices(model.reduction, *problem.mutable_reduction());
}

}  // namespace sim::spec
