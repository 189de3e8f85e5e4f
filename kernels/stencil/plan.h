#pragma once

// Explicit updates on a grid, written once as expressions of each cell and its neighbours. Either device runs them tile
// by tile, and keeps what lies between the state and its update in the tile (see machine.h).

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "kernels/pointwise/kernel.h"
#include "kernels/ranks/subdomain.h"
#include "kernels/solver/input_field.h"

namespace sim::stencil {

using pointwise::Expr;

/// The values of a run's dials.
struct Clock {
  double step = 0;
  double time = 0;
  double length = 0;  ///< of the step

  [[nodiscard]] std::array<double, 3> dials() const { return {step, time, length}; }
};

/// An array in the device's memory. Along an axis where its grid has one cell, it is the same everywhere.
struct Stored {
  InputField start;
  Subdomain domain;
};

/// A value for each cell, which can also be read in its neighbours. Beyond a wall, it is its own mirror image.
struct Layer {
  enum class Kind : std::uint8_t { kStored, kWall, kHeld, kResult };

  Kind kind;
  int index = 0;  ///< among the stored arrays, the sides or the results
  Expr value{};   ///< kHeld
  int depth = 0;  ///< kHeld: 1 more than that of the deepest layer that it reads
};

/// What the id of an array stands for in a stencil's kernel.
struct Tap {
  static constexpr int kOwn = -1;
  static constexpr int kALayer = 7;

  int layer;
  int side = kOwn;

  static Tap of(int id) { return {id / kALayer, id % kALayer - 1}; }
  [[nodiscard]] int id() const { return layer * kALayer + side + 1; }
  [[nodiscard]] int offset(int axis) const { return side != kOwn && side / 2 == axis ? side % 2 * 2 - 1 : 0; }
};

/// One trip through the tiles. Each stage covers one cell less of halo than the one before, and the last has none.
struct Pass {
  std::vector<pointwise::Kernel> stages;
  std::map<int, Layer> layers;  ///< all that they read or write

  /// How far from a tile it reads.
  [[nodiscard]] int reach() const { return static_cast<int>(stages.size()); }
  [[nodiscard]] int count_of(Layer::Kind kind) const;
};

class Plan {
 public:
  /// Any halo must be as deep as a pass reaches.
  Plan(Subdomain domain, std::uint64_t seed) : domain_(std::move(domain)), seed_(seed) {}

  /// The whole of it.
  [[nodiscard]] const Grid& grid() const { return domain_.whole(); }
  [[nodiscard]] const Subdomain& domain() const { return domain_; }
  [[nodiscard]] std::uint64_t seed() const { return seed_; }
  [[nodiscard]] pointwise::Graph& graph() { return graph_; }
  [[nodiscard]] const std::vector<Stored>& stored() const { return stored_; }
  [[nodiscard]] int states() const { return states_; }

  // As in Clock. Random numbers must be of step().
  Expr step() { return graph_.dial(0); }
  Expr time() { return graph_.dial(1); }
  Expr length() { return graph_.dial(2); }

  /// An array that a machine's step replaces. States come before all other arrays.
  Expr state(const InputField& start);
  /// An array that stays, on the plan's grid or one of its sides.
  Expr constant(const InputField& values, const Grid& grid);
  Expr coordinate(int axis);
  /// 1 in the cells along that side of the grid, and 0 elsewhere.
  Expr at_wall(int side);

  /// The same value, computed only once for a cell and its neighbours.
  Expr hold(Expr value);
  /// The value in the neighbour on that side.
  Expr beside(Expr value, int side);

  /// Passes that compute the values as results 0, 1 and so on. Each holds few enough layers for a tile.
  std::vector<Pass> passes_for(std::span<const Expr> values);

  /// The values that a machine allocates.
  [[nodiscard]] std::int64_t values_stored() const;

 private:
  Expr add(const Layer& layer);
  [[nodiscard]] std::set<int> layers_read_by(Expr value);
  [[nodiscard]] std::set<int> held_for(Expr value);
  Pass pass_for(const std::set<int>& held, std::span<const Expr> values, int first_result);

  Subdomain domain_;
  std::uint64_t seed_;
  pointwise::Graph graph_;
  std::vector<Stored> stored_;
  int states_ = 0;
  std::vector<Layer> layers_;
  std::map<int, Expr> held_;   // by term
  std::map<int, Expr> walls_;  // by side
};

}  // namespace sim::stencil
