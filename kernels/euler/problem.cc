#include "kernels/euler/problem.h"

#include "kernels/core/digest.h"
#include "kernels/euler/loops.h"
#include "kernels/euler/start.h"

namespace sim::euler {
namespace {

template <class G>
std::int64_t device_bytes(const Problem& problem, const mesh::Outline& outline) {
  using Real = typename G::Real;
  const std::int64_t slots = most_slots(problem.reduction.strategy, outline.edges());
  const edges::Memory engine =
      memory_of(problem.reduction, {outline.points, outline.edges()}, footprint_of<G>(problem.scheme));
  // Five arrays of about a state each, two more of at most one, and the boundary, as if it had every point.
  constexpr std::int64_t kPointBytes = 7 * sizeof(typename G::State) + sizeof(Border<G>) + 48;
  constexpr std::int64_t kSlotBytes = G::kAxes * sizeof(Real) + sizeof(Scaling) + 1;
  constexpr std::int64_t kGivenEdgeBytes = sizeof(mesh::Point) + 2 * sizeof(int);
  return engine.kept + std::max(engine.while_planning,
                                slots * kSlotBytes + outline.points * kPointBytes + outline.edges() * kGivenEdgeBytes);
}

}  // namespace

void check_inputs_of(const Problem& problem, Precision precision, const ArrayOpener& open_array) {
  read_start(problem, make_domain(problem, open_array), precision, open_array);
}

std::int64_t memory_bytes_of(const Problem& problem, Precision precision) {
  const mesh::Outline outline = outline_of(problem.mesh);
  return with_real(precision, [&]<class Real>(Real) {
    return outline.dimensions == 2 ? device_bytes<Gas<Real, 2>>(problem, outline)
                                   : device_bytes<Gas<Real, 3>>(problem, outline);
  });
}

std::map<std::string, Shape> result_shapes_of(const Problem& problem) {
  const mesh::Outline outline = outline_of(problem.mesh);
  return {{"density", {outline.points}},
          {"mach", {outline.points}},
          {"pressure", {outline.points}},
          {"velocity", {outline.points, outline.dimensions}}};
}

// It leaves out the reduction, and what only scales the series.
void hash(const Problem& problem, Precision precision, Hasher& hasher) {
  hasher.add_word("euler");
  hasher.add_word(precision_name(precision));
  hash(problem.mesh, hasher);
  hasher.add_number(problem.gamma);
  for (const double speed : problem.free_velocity) hasher.add_number(speed);
  hasher.add_number(static_cast<double>(problem.far_field.size()));
  for (const std::string& name : problem.far_field) hasher.add_word(name);
  hash(problem.initial.density, hasher);
  hash(problem.initial.pressure, hasher);
  for (const InputField& component : problem.initial.velocity) hash(component, hasher);
  hasher.add_word(problem.scheme == Scheme::kJst ? "jst" : "roe");
  if (problem.scheme == Scheme::kJst) {
    hasher.add_number(problem.k2);
    hasher.add_number(problem.k4);
  }
  hasher.add_word(problem.unsteady ? "unsteady" : "steady");
  problem.unsteady ? hash(*problem.unsteady, hasher) : hasher.add_number(problem.goal.tolerance);
}

}  // namespace sim::euler
