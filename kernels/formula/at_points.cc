#include "kernels/formula/at_points.h"

namespace sim::formula {
namespace {

double value_at(const Program& program, const std::array<double, 3>& point, std::int64_t index) {
  std::array<double, kMaxSlots> slots{};
  for (const Instruction& step : program) {
    double& result = slots[step.result];
    if (step.kind == Node::Kind::kOperation) {
      result = apply(step.operation, slots[step.operands[0]], slots[step.operands[1]], slots[step.operands[2]]);
    } else {
      result = step.kind == Node::Kind::kName ? point[step.axis] : leaf_value(step, {}, index, {});
    }
  }
  return slots[0];
}

}  // namespace

std::vector<double> evaluate_at(const Program& program, std::span<const std::array<double, 3>> points) {
  constexpr std::int64_t kFewPoints = 4096;
  const std::int64_t count = std::ssize(points);
  std::vector<double> values(count);
#pragma omp parallel for if (count > kFewPoints)
  for (std::int64_t index = 0; index < count; ++index) values[index] = value_at(program, points[index], index);
  return values;
}

}  // namespace sim::formula
