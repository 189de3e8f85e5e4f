#include "proto/spec/spec.h"

#include <fmt/ranges.h>

#include <cmath>

#include "kernels/core/digest.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/advection.h"
#include "proto/spec/euler.h"
#include "proto/spec/flow.h"
#include "proto/spec/linear_solve.h"
#include "proto/spec/messages.h"
#include "proto/spec/molecular.h"
#include "proto/spec/phase_field.h"
#include "proto/spec/poisson.h"
#include "proto/spec/reduction.h"
#include "proto/spec/resources.h"
#include "proto/spec/solidification.h"
#include "proto/spec/transport.h"

namespace sim::spec {
namespace {

Spec interpret_kind(const v1::Problem& problem) {
  const bool has_atoms = problem.has_molecular_dynamics();
  if (!problem.has_euler() && !problem.has_transport() && problem.kind_case() != v1::Problem::KIND_NOT_SET) {
    if (problem.has_mesh()) refuse("mesh: this kind of problem has {} instead", has_atoms ? "atoms" : "a grid");
    if (problem.has_reduction() && !has_atoms) refuse("reduction: only a problem on a mesh or of atoms has one");
  }
  switch (problem.kind_case()) {
    case v1::Problem::kAdvection: return interpret_advection(problem);
    case v1::Problem::kPhaseField: return interpret_phase_field(problem);
    case v1::Problem::kPoisson: return interpret_poisson(problem);
    case v1::Problem::kIncompressibleFlow: return interpret_flow(problem);
    case v1::Problem::kEuler: return interpret_euler(problem);
    case v1::Problem::kMolecularDynamics: return interpret_molecular(problem);
    case v1::Problem::kSolidification: return interpret_solidification(problem);
    case v1::Problem::kTransport: return interpret_transport(problem);
    case v1::Problem::KIND_NOT_SET: break;
  }
  refuse(
      "the problem has no kind; add advection {{...}}, phase_field {{...}}, poisson {{...}}, incompressible_flow "
      "{{...}}, euler {{...}}, molecular_dynamics {{...}}, solidification {{...}} or transport {{...}}");
}

}  // namespace

std::int64_t Spec::memory_bytes() const {
  return std::visit([&](const auto& kind) { return memory_bytes_of(kind, precision); }, model);
}

std::int64_t Spec::cell_count() const {
  const auto cells_of = [](const auto& kind) {
    if constexpr (requires { kind.grid; }) {
      return kind.grid.cell_count();
    } else if constexpr (requires { kind.atoms; }) {
      return std::int64_t{kind.atoms.count};
    } else {
      return outline_of(kind.mesh).cells;
    }
  };
  return std::visit(cells_of, model);
}

std::int64_t Spec::known_steps() const {
  const auto steps_of = [](const auto& kind) -> std::int64_t {
    if constexpr (requires { kind.time; }) {
      const Schedule time = kind.time;
      if (const auto* fixed = std::get_if<FixedSteps>(&time)) return fixed->count;
    } else if constexpr (requires { kind.unsteady; }) {
      if (kind.unsteady) return kind.unsteady->count;
    }
    return 0;
  };
  return std::visit(steps_of, model);
}

std::map<std::string, Shape> Spec::result_shapes() const {
  return std::visit([](const auto& kind) { return result_shapes_of(kind); }, model);
}

std::map<std::string, Shape> Spec::stored_shapes() const {
  std::map<std::string, Shape> shapes = result_shapes();
  std::erase_if(shapes, [&](const auto& entry) { return !output.stores(entry.first); });
  return shapes;
}

std::int64_t Spec::stored_bytes() const {
  std::int64_t bytes = 0;
  for (const auto& [name, shape] : stored_shapes())
    bytes += ArrayInfo{output.precision.value_or(precision), shape}.bytes();
  return bytes;
}

// The last snapshot may be the final fields.
std::int64_t Spec::least_output_bytes() const {
  constexpr std::int64_t kLeastRowBytes = 3 * sizeof(double);
  return std::max<std::int64_t>(output.sure_snapshots, 1) * stored_bytes() + output.sure_rows * kLeastRowBytes;
}

std::string Spec::key() const {
  Hasher hasher;
  std::visit([&](const auto& kind) { hash(kind, precision, hasher); }, model);
  return "v1:" + hasher.hex();
}

void Spec::check_inputs(const ArrayOpener& open_array) const {
  std::visit([&](const auto& kind) { check_inputs_of(kind, precision, open_array); }, model);
}

void Spec::limit_snapshots(std::int64_t most_bytes) {
  const std::int64_t each = stored_bytes();
  const std::int64_t fitting = most_bytes / std::max<std::int64_t>(each, 1);
  if (output.sure_snapshots > fitting) {
    refuse(
        "output: {} snapshots of {} each are more than the server's limit of {} for a job; take fewer, or make them "
        "smaller with output.fields and output.precision",
        output.sure_snapshots, format_size(each), format_size(most_bytes));
  }
  output.most_snapshots = std::min(output.most_snapshots, fitting - 1);
}

void expect_field(const std::string& name, const std::map<std::string, Shape>& shapes) {
  if (shapes.contains(name)) return;
  std::vector<std::string> names;
  names.reserve(shapes.size());
  for (const auto& entry : shapes) names.push_back(entry.first);
  refuse("there is no field {}; choose from {}", quote(name), shorten(fmt::to_string(fmt::join(names, ", ")), 400));
}

Spec interpret(const v1::Problem& problem) {
  if (const std::size_t bytes = problem.ByteSizeLong(); bytes > kMaxProblemBytes) {
    refuse("the problem has {} bytes, more than the limit of {}", bytes, kMaxProblemBytes);
  }
  check_well_formed(problem);
  if (problem.name().size() > kMaxNameBytes) {
    refuse("name: {} bytes are more than the limit of {}", problem.name().size(), kMaxNameBytes);
  }
  if (problem.check().tolerance() < 0) refuse("check.tolerance: {} is negative", problem.check().tolerance());
  if (problem.time_limit_seconds() < 0) refuse("time_limit_seconds: {} is negative", problem.time_limit_seconds());
  Spec spec = interpret_kind(problem);
  apply_resources(problem, spec);
  const std::map<std::string, Shape> shapes = spec.result_shapes();
  for (const std::string& name : spec.output.fields) within("output.fields", [&] { expect_field(name, shapes); });
  return spec;
}

v1::Problem with_choices(v1::Problem problem, const Spec& spec) {
  problem.set_precision(spec.precision == Precision::kFloat32 ? v1::Problem::FLOAT32 : v1::Problem::FLOAT64);
  if (problem.device() == v1::Problem::DEVICE_UNSPECIFIED) problem.set_device(v1::Problem::AUTO);
  // Its default depends on the end, which a resumed job changes.
  if (const auto* model = std::get_if<phase_field::Problem>(&spec.model); model != nullptr && model->adaptive()) {
    if (const double longest = std::get<AdaptiveSteps>(model->time).longest_step; std::isfinite(longest))
      problem.mutable_time()->set_longest_step(longest);
  }
  if (const auto* model = std::get_if<poisson::Problem>(&spec.model))
    problem.mutable_poisson()->set_method(to_message(model->settings.method));
  if (const auto* model = std::get_if<flow::Problem>(&spec.model))
    problem.mutable_incompressible_flow()->set_pressure_method(to_message(model->pressure.method));
  if (const auto* model = std::get_if<euler::Problem>(&spec.model)) {
    problem.mutable_euler()->set_scheme(model->scheme == euler::Scheme::kJst ? v1::Euler::JST : v1::Euler::ROE);
    note_choices(model->reduction, *problem.mutable_reduction());
  }
  if (const auto* model = std::get_if<molecular::Problem>(&spec.model)) {
    if (model->potential.ending == molecular::Ending::kTruncated)
      problem.mutable_molecular_dynamics()->set_potential(v1::MolecularDynamics::TRUNCATED);
    note_choices(model->reduction, *problem.mutable_reduction());
  }
  if (const auto* model = std::get_if<transport::Problem>(&spec.model)) note_choices(*model, problem);
  return problem;
}

std::string kind_of(const v1::Problem& problem) {
  const auto* field = v1::Problem::descriptor()->FindFieldByNumber(problem.kind_case());
  return field != nullptr ? std::string(field->name()) : "";
}

const char* size_field_of(const v1::Problem& problem) {
  if (problem.has_molecular_dynamics()) return "molecular_dynamics.atoms";
  return problem.has_mesh() ? "mesh" : "grid.cells";
}

void expect_room(const v1::Problem& problem, std::int64_t needed, std::int64_t available,
                 const std::string& device_name) {
  if (needed <= available) return;
  fail(Reason::kOutOfMemory, "{}: too large for {}: the job needs {} bytes ({}), and {} bytes ({}) are available",
       size_field_of(problem), device_name, needed, format_size(needed), available, format_size(available));
}

}  // namespace sim::spec
