#include "kernels/transport/problem.h"

#include "kernels/core/digest.h"
#include "kernels/krylov/subspace.h"
#include "kernels/transport/fluxes.h"
#include "kernels/transport/forcing.h"

namespace sim::transport {

void check_inputs_of(const Problem& problem, Precision /*precision*/, const ArrayOpener& open_array) {
  const Domain domain = make_domain(problem, open_array);
  const Forcing forcing(problem, domain, open_array);
}

std::int64_t memory_bytes_of(const Problem& problem, Precision /*precision*/) {
  const mesh::Outline outline = outline_of(problem.mesh);
  const std::int64_t faces = most_inner_faces(outline);
  const edges::Memory engine = memory_of(problem.reduction, {outline.cells, faces}, kFootprint);
  constexpr std::int64_t kVectors = 22 + 2 * krylov::kSubspace;
  constexpr std::int64_t kCellBytes = kVectors * sizeof(double) + sizeof(Slopes) + sizeof(int);
  constexpr std::int64_t kFaceBytes = sizeof(InnerFace) + sizeof(Weights) + 5 * sizeof(double);
  constexpr std::int64_t kSlotBytes = 2 * (sizeof(double) + sizeof(float));
  const std::int64_t sides = std::min(2 * outline.points, 6 * outline.cells);
  return engine.kept + std::max(engine.while_planning, outline.cells * kCellBytes + faces * kFaceBytes +
                                                           most_slots(problem.reduction.strategy, faces) * kSlotBytes +
                                                           sides * std::int64_t{sizeof(Side) + 5 * sizeof(double)});
}

std::map<std::string, Shape> result_shapes_of(const Problem& problem) {
  return {{"phi", {outline_of(problem.mesh).cells}}};
}

// It leaves out how the equations are solved, but for the tolerance.
void hash(const Problem& problem, Precision precision, Hasher& hasher) {
  hasher.add_word("transport");
  hasher.add_word(precision_name(precision));
  hash(problem.mesh, hasher);
  for (const InputField* input : {&problem.coefficient, &problem.absorption, &problem.source, &problem.initial})
    hash(*input, hasher);
  for (const InputField& component : problem.velocity) hash(component, hasher);
  for (const Condition& condition : problem.conditions) hash(condition.given, hasher);  // whose name has the rest
  if (problem.flows()) hasher.add_word(problem.limited ? "limited" : "upwind");
  hasher.add_number(problem.goal.tolerance);
  if (!problem.unsteady) return;
  hasher.add_word(problem.second_order_in_time ? "bdf2" : "backward-euler");
  hash(*problem.unsteady, hasher);
}

}  // namespace sim::transport
