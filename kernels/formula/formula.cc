#include "kernels/formula/formula.h"

#include <algorithm>

namespace sim::formula {
namespace {

// A constant operand is a single node, so constant operands are the last nodes so far.
Node fold(Node node, std::vector<Node>& earlier) {
  const auto is_number = [&](int index) { return earlier[index].kind == Node::Kind::kNumber; };
  if (node.kind != Node::Kind::kOperation) return node;
  if (std::ranges::all_of(node.children(), is_number)) {
    std::array<double, 3> values{};
    std::ranges::transform(node.children(), values.begin(), [&](int index) { return earlier[index].number; });
    earlier.resize(earlier.size() - node.children().size());
    return {.number = apply(node.operation, values[0], values[1], values[2])};
  }
  const bool power = node.operation == Operation::kPower || node.operation == Operation::kPow;
  if (power && is_number(node.operands[1]) && earlier.back().number == 2) {
    earlier.pop_back();
    node.operation = Operation::kSquare;
  }
  return node;
}

}  // namespace

bool Formula::uses(std::string_view name) const {
  return std::ranges::any_of(nodes,
                             [&](const Node& node) { return node.kind == Node::Kind::kName && node.name == name; });
}

bool Formula::random() const { return std::ranges::any_of(nodes, &Node::random); }

Formula bind(const Formula& formula, const Values& values) {
  Formula bound;
  std::vector<int> new_index;
  new_index.reserve(formula.nodes.size());
  for (Node node : formula.nodes) {
    if (const auto value = values.find(node.name); node.kind == Node::Kind::kName && value != values.end()) {
      node = {.number = value->second};
    }
    std::ranges::transform(node.children(), node.operands.begin(), [&](int index) { return new_index[index]; });
    Node folded = fold(std::move(node), bound.nodes);
    new_index.push_back(static_cast<int>(bound.nodes.size()));
    bound.nodes.push_back(std::move(folded));
  }
  return bound;
}

Formula replace(const Formula& formula, std::string_view name, const Formula& replacement) {
  Formula result;
  const auto add = [&](Node node, const auto& new_index) {
    std::ranges::transform(node.children(), node.operands.begin(), new_index);
    result.nodes.push_back(std::move(node));
  };
  std::vector<int> roots;
  for (const Node& node : formula.nodes) {
    const auto first = static_cast<int>(result.nodes.size());
    if (node.kind == Node::Kind::kName && node.name == name) {
      for (const Node& part : replacement.nodes) add(part, [&](int index) { return first + index; });
    } else {
      add(node, [&](int index) { return roots[index]; });
    }
    roots.push_back(static_cast<int>(result.nodes.size()) - 1);
  }
  return result;
}

}  // namespace sim::formula
