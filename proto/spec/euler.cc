#include "proto/spec/euler.h"

#include <algorithm>
#include <cmath>
#include <numbers>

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

constexpr double kMostMach = 100;

double read_positive(const char* name, bool given, double value, double fallback) {
  if (given && value <= 0) refuse("euler.{}: {} is not positive", name, value);
  return given ? value : fallback;
}

void read_free_stream(const v1::Euler& given, int dimensions, euler::Problem& model) {
  if (given.has_gamma()) model.gamma = in_range("euler.gamma", given.gamma(), 1.001, 10);
  const double mach = in_range("euler.mach", given.mach(), 0, kMostMach);
  if (dimensions == 2 && given.sideslip_degrees() != 0) refuse("euler.sideslip_degrees: the mesh is 2D");
  const double attack = std::fmod(given.angle_of_attack_degrees(), 360) * std::numbers::pi / 180;
  const double sideslip = std::fmod(given.sideslip_degrees(), 360) * std::numbers::pi / 180;
  const double speed = mach * std::sqrt(model.gamma);
  model.free_velocity = {speed * std::cos(attack) * std::cos(sideslip), speed * std::sin(sideslip), 0};
  model.free_velocity.at(dimensions - 1) = speed * std::sin(attack) * std::cos(sideslip);
  model.lift_direction = {-std::sin(attack), 0, 0};
  model.lift_direction.at(dimensions - 1) = std::cos(attack);
}

void read_conditions(const v1::Euler& given, const mesh::Outline& outline, euler::Problem& model) {
  model.wall = read_group_names(given.wall(), outline, "euler.wall");
  model.far_field = read_group_names(given.far_field(), outline, "euler.far_field");
  model.symmetry = read_group_names(given.symmetry(), outline, "euler.symmetry");
  std::map<std::string, const char*> fields;
  for (const auto& [field, names] :
       {std::pair{"wall", &model.wall}, {"far_field", &model.far_field}, {"symmetry", &model.symmetry}}) {
    for (const std::string& name : *names) {
      if (!fields.emplace(name, field).second)
        refuse("euler.{}: the group {} is already under {}", field, quote(name), fields.at(name));
    }
  }
  model.reference_area = read_positive("reference_area", given.has_reference_area(), given.reference_area(), 1);
}

euler::Initial read_initial_gas(const v1::Problem& problem, const mesh::Outline& outline, const mesh::Point& stream) {
  const v1::Euler::Initial& given = problem.euler().initial();
  const auto read = [&](const v1::InputField& field, const std::string& name, const Shape& shape) {
    if (!field.map().empty()) refuse("euler.initial.{}.map: only a field on a grid can be mapped", name);
    return InputReader(problem, shape).initial(field, "euler.initial." + name);
  };
  euler::Initial initial{read(or_constant(given.has_density(), given.density(), 1), "density", {outline.points}),
                         read(or_constant(given.has_pressure(), given.pressure(), 1), "pressure", {outline.points})};
  if (given.has_w() && outline.dimensions == 2) refuse("euler.initial.w: the mesh is 2D");
  if (given.has_velocity()) {
    if (given.has_u() || given.has_v() || given.has_w() || given.velocity().has_constant() ||
        given.velocity().has_formula())
      refuse("euler.initial.velocity: this is for an array with all components, in place of u, v and w");
    initial.velocity.push_back(read(given.velocity(), "velocity", {outline.points, outline.dimensions}));
    return initial;
  }
  const std::array components = {or_constant(given.has_u(), given.u(), stream[0]),
                                 or_constant(given.has_v(), given.v(), stream[1]),
                                 or_constant(given.has_w(), given.w(), stream[2])};
  for (int axis = 0; axis < outline.dimensions; ++axis)
    initial.velocity.push_back(read(components.at(axis), {"uvw"[axis]}, {outline.points}));
  return initial;
}

void read_scheme(const v1::Euler& given, euler::Problem& model) {
  if (given.scheme() == v1::Euler::ROE) model.scheme = euler::Scheme::kRoe;
  if (given.has_k2()) model.k2 = given.k2();
  if (given.has_k4()) model.k4 = given.k4();
  for (const auto& [name, value] : {std::pair{"k2", model.k2}, {"k4", model.k4}}) {
    if (value < 0) refuse("euler.{}: {} is negative", name, value);
  }
}

OutputPlan read_steady_run(const v1::Problem& problem, Precision precision, euler::Problem& model) {
  const v1::Euler& given = problem.euler();
  if (model.far_field.empty())
    refuse("euler.far_field: a steady flow needs one; name a group, or add time {{...}} for a closed vessel");
  if (given.mach() == 0 && !given.has_initial()) refuse("euler.mach: a steady flow needs one above 0, such as 0.5");
  // A slow flow's forces settle at a lower residual, and the floor that float32 sets is lower there too.
  const double in_float32 = 1e-6 * std::clamp(given.mach() * given.mach(), 0.1, 1.0);
  const double usual_tolerance = precision == Precision::kFloat32 ? in_float32 : model.goal.tolerance;
  model.goal = read_goal(given.has_tolerance() ? given.tolerance() : usual_tolerance,
                         given.has_max_iterations() ? given.max_iterations() : model.goal.max_iterations, "euler.");
  model.cfl = read_positive("cfl", given.has_cfl(), given.cfl(), model.cfl);
  OutputPlan output = read_steady_output(problem.output(), model.goal.max_iterations);
  if (problem.output().series_every() == 0) output.series_every = euler::kStepsABatch;
  return output;
}

OutputPlan read_unsteady_run(const v1::Problem& problem, euler::Problem& model) {
  const v1::Euler& given = problem.euler();
  if (given.has_tolerance() || given.has_max_iterations() || given.has_cfl())
    refuse("euler: tolerance, max_iterations and cfl are for a steady flow; leave them out, or leave out time");
  return read_output(problem.output(), model.unsteady.emplace(read_fixed_steps(problem.time())));
}

}  // namespace

Spec interpret_euler(const v1::Problem& problem) {
  euler::Problem model{.mesh = read_mesh_source(problem)};
  const mesh::Outline outline = outline_of(model.mesh);
  model.reduction = read_reduction(problem.reduction(), outline.points);
  read_free_stream(problem.euler(), outline.dimensions, model);
  read_conditions(problem.euler(), outline, model);
  model.initial = read_initial_gas(problem, outline, model.free_velocity);
  read_scheme(problem.euler(), model);
  const Precision precision = read_precision(problem.precision(), Precision::kFloat64);
  OutputPlan output =
      problem.has_time() ? read_unsteady_run(problem, model) : read_steady_run(problem, precision, model);
  return {std::move(model), precision, std::move(output)};
}

}  // namespace sim::spec
