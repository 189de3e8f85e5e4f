#include "kernels/phase_field/problem.h"

#include <algorithm>

#include "kernels/core/digest.h"
#include "kernels/phase_field/differences.h"
#include "kernels/phase_field/linear_term.h"
#include "kernels/phase_field/script.h"

namespace sim::phase_field {
namespace {

void hash(const Field& field, const Problem& problem, Hasher& hasher) {
  hasher.add_word(field.name);
  hasher.add_word(field.conserved ? "conserved" : "free");
  hasher.add_number(field.stabilization);
  for (const InputField* input : {&field.initial, &field.mobility, &field.source, &field.noise, &field.linear_term}) {
    hash(with_values(*input, problem.parameters), hasher);
  }
  for (const auto* walls : {&field.wall_values, &field.wall_fluxes}) {
    for (const std::optional<InputField>& given : *walls) {
      if (given) hash(with_values(*given, problem.parameters), hasher);
    }
  }
  if (field.varying_kappa) hash(with_values(*field.varying_kappa, problem.parameters), hasher);
  if (!field.noise.is_zero()) hasher.add_word(std::to_string(problem.seed));
}

}  // namespace

CutsAllowed cuts_allowed(const Problem& problem) {
  return problem.by_differences ? CutsAllowed{1, 1, 1} : fft::cuts_for_slabs(problem.grid);
}

void check_equations(const Problem& problem) {
  for (const Field& field : problem.fields) check_well_posed(field, problem);
  if (problem.by_differences) {
    check_constants(conditions_on(Differences(problem).terms, problem), problem.grid);
  } else {
    check_constants(Script(problem, DeviceKind::kCpu).conditions, problem.grid);
  }
}

std::int64_t memory_bytes_of(const Problem& problem, Precision precision) {
  if (problem.by_differences) return Differences(problem).plan.values_stored() * value_bytes(precision);
  const Script script(problem, DeviceKind::kCpu);
  const spectral::Plan& plan = script.plan;
  // The CPU needs arrays for coefficients, and the GPU for cuFFT. Walls need one for folding.
  // Slabs need one between the two stages and one for messages, and with walls two more for derivatives.
  const int transposing = plan.domain(Space::kCells).is_split() ? 2 : 0;
  const int arrays = plan.array_count() + std::max(fft::work_arrays(problem.grid) - plan.coefficient_count(), 0) +
                     transposing + (plan.modes().is_half_spectrum() ? 0 : 1 + transposing);
  std::int64_t values = arrays * plan.array_length();
  for (const spectral::Table& table : plan.tables()) values += table.length;
  for (const int side : problem.grid.cells) values += std::int64_t{plan.modes().is_half_spectrum() ? 1 : 8} * side;
  return values * value_bytes(precision);
}

std::map<std::string, Shape> result_shapes_of(const Problem& problem) {
  std::map<std::string, Shape> shapes;
  for (const Field& field : problem.fields) shapes[field.name] = problem.grid.shape();
  return shapes;
}

void hash(const Problem& problem, Precision precision, Hasher& hasher) {
  hasher.add_word("phase_field");
  hasher.add_word(precision_name(precision));
  hash(problem.grid, hasher);
  if (const auto* steps = std::get_if<FixedSteps>(&problem.time)) {
    hash(*steps, hasher);
  } else {
    const auto& adaptive = std::get<AdaptiveSteps>(problem.time);
    hasher.add_word("adaptive");
    for (const double value : {adaptive.first_step, adaptive.end, adaptive.tolerance, adaptive.longest_step})
      hasher.add_number(value);
  }
  hasher.add_word(std::array{"semi-implicit", "etdrk2", "etdrk4"}.at(static_cast<int>(problem.scheme)));
  hasher.add_number(problem.dealias_above.value_or(0));
  if (problem.by_differences) hasher.add_word("finite differences");
  if (problem.mask) hash(*problem.mask, hasher);
  hash(with_values(problem.free_energy, problem.parameters), hasher);
  for (const Field& field : problem.fields) hash(field, problem, hasher);
}

}  // namespace sim::phase_field
