#include "kernels/pointwise/kernel.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "kernels/core/fail.h"

namespace sim::pointwise {

Kernel::Kernel(Graph& graph, std::span<const Assignment> assignments) {
  std::vector<Expr> roots(assignments.size());
  std::ranges::transform(assignments, roots.begin(), &Assignment::value);
  std::unordered_map<int, int> new_index;
  for (const int index : graph.needed_by(roots)) {
    Term term = graph.term(index);
    std::ranges::transform(term.children(), term.operands.begin(), [&](int child) { return new_index.at(child); });
    new_index[index] = static_cast<int>(terms.size());
    terms.push_back(term);
  }
  for (const auto& [array, value] : assignments) stores.push_back({array, new_index.at(graph.index_of(value))});
}

std::set<int> Kernel::arrays() const {
  std::set<int> ids;
  for (const Term& term : terms) {
    if (term.kind == Term::Kind::kArray) ids.insert(static_cast<int>(term.id));
  }
  for (const Store& store : stores) ids.insert(store.array);
  return ids;
}

int Kernel::arrays_moved(int apart_from) const {
  const auto read = [=](const Term& term) {
    return term.kind == Term::Kind::kArray && std::cmp_not_equal(term.id, apart_from);
  };
  const auto written = [=](const Store& store) { return store.array != apart_from; };
  return static_cast<int>(std::ranges::count_if(terms, read) + std::ranges::count_if(stores, written));
}

void Kernel::check_range(Precision precision) const {
  if (precision != Precision::kFloat32) return;
  for (const Term& term : terms) {
    for (const int child : term.children()) {
      if (!term.by_cell || !terms[child].constant() || fits_float32(terms[child].value)) continue;
      refuse(
          "precision: the equations have a factor of {:g}, which is outside the range of FLOAT32; use FLOAT64, or "
          "units that bring the numbers nearer to 1",
          terms[child].value);
    }
  }
}

}  // namespace sim::pointwise
