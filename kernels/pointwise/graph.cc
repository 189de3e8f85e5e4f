#include "kernels/pointwise/graph.h"

#include <algorithm>
#include <bit>
#include <unordered_set>

#include "kernels/core/fail.h"

namespace sim::pointwise {

Term Expr::term() const { return graph_ == nullptr ? Term{.value = number_} : graph_->term(index_); }

Expr Graph::argument(const std::string& name, double value) {
  return at(add({.kind = Term::Kind::kArgument, .value = value}, name));
}

Expr Graph::dial(int id) {
  return at(add({.kind = Term::Kind::kDial, .id = static_cast<std::uint32_t>(id), .by_dial = true}));
}

Expr Graph::table(int id, int axis) {
  return at(add({.kind = Term::Kind::kTable, .id = static_cast<std::uint32_t>(id), .axis = axis, .by_cell = true}));
}

Expr Graph::array(int id) {
  return at(add({.kind = Term::Kind::kArray, .id = static_cast<std::uint32_t>(id), .by_cell = true}));
}

Expr Graph::random(Term::Kind kind, std::uint32_t stream, Expr step) {
  return at(add({.kind = kind, .operands = {index_of(step)}, .id = stream, .by_cell = true, .by_dial = true}));
}

Expr Graph::operation(Operation operation, const std::array<Expr, 3>& operands) {
  Term term{.kind = Term::Kind::kOperation, .operation = operation};
  std::array<double, 3> values{};
  for (int i = 0; i < signature(operation).operands; ++i) {
    term.operands.at(i) = index_of(operands.at(i));
    const Term& operand = terms_[term.operands.at(i)];
    values.at(i) = operand.value;
    term.by_cell |= operand.by_cell;
    term.by_dial |= operand.by_dial;
  }
  if (term.constant()) {
    term.kind = Term::Kind::kArgument;
    term.value = formula::apply(operation, values[0], values[1], values[2]);
  }
  return at(add(term));
}

Expr Graph::at(int index) {
  return terms_[index].kind == Term::Kind::kNumber ? Expr(terms_[index].value) : Expr(*this, index);
}

int Graph::index_of(Expr expr) { return expr.graph_ == nullptr ? add(expr.term()) : expr.index_; }

std::vector<int> Graph::needed_by(std::span<const Expr> roots) {
  std::vector<int> order;
  std::unordered_set<int> done;
  for (const Expr& root : roots) {
    for (std::vector<int> path = {index_of(root)}; !path.empty();) {
      const std::span<const int> children = terms_[path.back()].children();
      const auto next = std::ranges::find_if(children, [&](int child) { return !done.contains(child); });
      if (next != children.end()) {
        path.push_back(*next);
        continue;
      }
      if (done.insert(path.back()).second) order.push_back(path.back());
      path.pop_back();
    }
  }
  return order;
}

int Graph::add(const Term& term, const std::string& name) {
  const Key key(term.kind, term.operation, term.operands, term.id, std::bit_cast<std::uint64_t>(term.value), name);
  const auto [entry, is_new] = indices_.try_emplace(key, static_cast<int>(terms_.size()));
  if (is_new) terms_.push_back(term);
  if (std::ssize(terms_) > kMaxTerms) {
    refuse("the formulas and their derivatives have more distinct operations than the limit of {}", kMaxTerms);
  }
  return entry->second;
}

}  // namespace sim::pointwise
