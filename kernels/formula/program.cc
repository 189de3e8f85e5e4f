#include "kernels/formula/program.h"

#include <algorithm>
#include <numeric>

#include "kernels/core/digest.h"
#include "kernels/core/fail.h"

namespace sim::formula {
namespace {

// Sethi and Ullman's order: computing the operand that needs most slots first keeps the fewest values alive.
struct Plan {
  std::vector<int> order;  // positions among the node's operands
  int slots = 1;
  bool varies_along_x = false;
};

std::vector<Plan> plan_nodes(const Formula& formula) {
  std::vector<Plan> plans;
  plans.reserve(formula.nodes.size());
  for (const Node& node : formula.nodes) {
    Plan plan{.order = std::vector<int>(node.children().size()), .varies_along_x = node.random() || node.name == "x"};
    const auto operand = [&](int position) -> const Plan& { return plans[node.operands.at(position)]; };
    std::iota(plan.order.begin(), plan.order.end(), 0);
    std::ranges::sort(plan.order, {}, [&](int position) { return std::pair(-operand(position).slots, position); });
    for (int alive = 0; alive < std::ssize(plan.order); ++alive) {
      plan.slots = std::max(plan.slots, alive + operand(plan.order[alive]).slots);
      plan.varies_along_x |= operand(plan.order[alive]).varies_along_x;
    }
    plans.push_back(std::move(plan));
  }
  return plans;
}

std::uint8_t axis_named(const std::string& name) {
  if (name != "x" && name != "y" && name != "z") fail(Reason::kInternal, "the name {} has no value", name);
  return static_cast<std::uint8_t>(name.front() - 'x');
}

}  // namespace

std::uint32_t stream_of(std::string_view field, int place) {
  Hasher hasher;
  hasher.add_word(field);
  hasher.add_number(place);
  return static_cast<std::uint32_t>(std::stoul(hasher.hex().substr(0, 8), nullptr, 16));
}

Program compile(const Formula& formula, std::uint64_t seed, std::string_view field) {
  const std::vector<Plan> plans = plan_nodes(formula);
  if (plans.back().slots > kMaxSlots) refuse("the formula holds more than {} values at once", kMaxSlots);

  // Walks from the root, last instruction first.
  Program program;
  std::vector<std::pair<std::size_t, int>> nodes_and_slots = {{plans.size() - 1, 0}};
  while (!nodes_and_slots.empty()) {
    const auto [index, slot] = nodes_and_slots.back();
    nodes_and_slots.pop_back();
    const Node& node = formula.nodes[index];
    Instruction& instruction = program.emplace_back();
    instruction.kind = node.kind;
    instruction.operation = node.operation;
    instruction.number = node.number;
    instruction.result = static_cast<std::uint8_t>(slot);
    instruction.operands.fill(instruction.result);
    instruction.varies_along_x = plans[index].varies_along_x;
    if (node.kind == Node::Kind::kName) instruction.axis = axis_named(node.name);
    if (node.random()) instruction.random = {.seed = seed, .stream = stream_of(field, node.place)};
    for (int operand_slot = slot; const int position : plans[index].order) {
      instruction.operands.at(position) = static_cast<std::uint8_t>(operand_slot);
      nodes_and_slots.emplace_back(node.operands.at(position), operand_slot++);
    }
  }
  std::ranges::reverse(program);
  return program;
}

}  // namespace sim::formula
