#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/field/cuboid.h"
#include "kernels/formula/formula.h"
#include "kernels/formula/random.h"

namespace sim::formula {

/// Enough for any formula within kMaxLength: needing two more slots takes three times the nodes.
constexpr int kMaxSlots = 24;

/// Computes one node of a formula into a slot.
struct Instruction {
  Node::Kind kind{};  ///< kName stands for the coordinate along `axis`
  Operation operation{};
  std::uint8_t axis = 0;
  std::uint8_t result = 0;
  std::array<std::uint8_t, 3> operands{};
  bool varies_along_x = false;
  double number = 0;
  RandomStream random;
};

/// A formula of position, ready for either device. Its value ends in slot 0.
using Program = std::vector<Instruction>;

/// The random stream of the `place`th random call in the formula of a field.
std::uint32_t stream_of(std::string_view field, int place);

/// Every name but x, y and z must be bound. `field` tells apart the random numbers of formulas that share a seed.
Program compile(const Formula& formula, std::uint64_t seed, std::string_view field);

/// Computes the cells from the `first`th on, in float64 on all cores, and rounds them into `out`.
template <class Real>
void evaluate(const Program& program, const Grid& grid, std::int64_t first, std::span<Real> out);
/// The same for the cells of a window.
template <class Real>
void evaluate(const Program& program, const Grid& grid, const Window& window, Real* out);

/// The value of an instruction without operands, in the `cell`th cell, which is at `position`.
SIM_INLINE double leaf_value(const Instruction& leaf, const Grid& grid, std::int64_t cell,
                             const std::array<int, 3>& position) {
  switch (leaf.kind) {
    case Node::Kind::kName: return grid.centre(leaf.axis, position[leaf.axis]);
    case Node::Kind::kUniform: return leaf.random.uniform(cell);
    case Node::Kind::kNormal: return leaf.random.normal(cell);
    default: return leaf.number;
  }
}

}  // namespace sim::formula
