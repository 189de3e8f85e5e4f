#include "kernels/pointwise/kernel.h"

#include <algorithm>
#include <unordered_map>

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

}  // namespace sim::pointwise
