#include "kernels/pointwise/calculus.h"

#include <algorithm>
#include <string_view>
#include <unordered_map>

namespace sim::pointwise {
namespace {

using Operands = std::array<Expr, 3>;

constexpr std::array<std::string_view, 7> kDifferentialNames = {"a", "b", "c", "da", "db", "dc", "r"};

const formula::Formula& differential_of(Operation operation) {
  static const std::vector<formula::Formula> kParsed = [] {
    const formula::Names names(kDifferentialNames.begin(), kDifferentialNames.end());
    std::vector<formula::Formula> parsed;
    for (const formula::Signature& row : formula::kSignatures)
      parsed.push_back(formula::parse(row.differential, names));
    return parsed;
  }();
  return kParsed[static_cast<int>(operation)];
}

// Gives each term that `root` needs an image, from the leaves up: the one in `given`, or else
// `image_of(index, images of its operands)`. Returns the root's.
template <class ImageOf>
Expr map_terms(Expr root, std::span<const std::pair<Expr, Expr>> given, const ImageOf& image_of) {
  Graph& graph = *root.graph();
  std::unordered_map<int, Expr> images;
  for (const auto& [from, to] : given) images.emplace(graph.index_of(from), to);
  for (const int index : graph.needed_by({&root, 1})) {
    if (images.contains(index)) continue;
    Operands operands;
    std::ranges::transform(graph.term(index).children(), operands.begin(), [&](int child) { return images.at(child); });
    images.emplace(index, image_of(index, operands));
  }
  return images.at(graph.index_of(root));
}

}  // namespace

Expr translate(const formula::Formula& formula, const std::function<Expr(const formula::Node&)>& leaf) {
  using Kind = formula::Node::Kind;
  std::vector<Expr> done;
  done.reserve(formula.nodes.size());
  for (const formula::Node& node : formula.nodes) {
    if (node.kind == Kind::kOperation) {
      Operands operands;
      std::ranges::transform(node.children(), operands.begin(), [&](int child) { return done[child]; });
      done.push_back(apply(node.operation, operands[0], operands[1], operands[2]));
    } else {
      done.push_back(node.kind == Kind::kNumber ? Expr(node.number) : leaf(node));
    }
  }
  return done.back();
}

// Forward mode: in reverse mode, a NaN in the branch that `if` does not take would reach the result as 0 * NaN.
Expr derivative(Expr of, Expr variable) {
  if (of.graph() == nullptr) return 0;
  Graph& graph = *of.graph();
  const std::pair<Expr, Expr> seed(variable, 1);
  return map_terms(of, {&seed, 1}, [&](int index, const Operands& slopes) -> Expr {
    if (std::ranges::all_of(slopes, [](const Expr& slope) { return slope.is(0); })) return 0;
    const Term term = graph.term(index);
    std::array<Expr, kDifferentialNames.size()> values = {0, 0, 0, slopes[0], slopes[1], slopes[2], graph.at(index)};
    std::ranges::transform(term.children(), values.begin(), [&](int child) { return graph.at(child); });
    return translate(differential_of(term.operation), [&](const formula::Node& name) {
      return values.at(std::ranges::find(kDifferentialNames, name.name) - kDifferentialNames.begin());
    });
  });
}

bool depends_on(Expr expr, std::span<const Expr> terms) {
  if (expr.graph() == nullptr) return false;
  Graph& graph = *expr.graph();
  const std::vector<int> needed = graph.needed_by({&expr, 1});
  return std::ranges::any_of(terms, [&](Expr term) { return std::ranges::count(needed, graph.index_of(term)) > 0; });
}

Expr substitute(Expr in, std::span<const std::pair<Expr, Expr>> replacements) {
  if (in.graph() == nullptr) return in;
  Graph& graph = *in.graph();
  return map_terms(in, replacements, [&](int index, const Operands& operands) {
    const Term term = graph.term(index);
    return term.kind == Term::Kind::kOperation ? apply(term.operation, operands[0], operands[1], operands[2])
                                               : graph.at(index);
  });
}

}  // namespace sim::pointwise
