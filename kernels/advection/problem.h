#pragma once

// Ink f carried by a steady velocity (u, v), without diffusion: df/dt + u df/dx + v df/dy = 0.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "kernels/device/target.h"
#include "kernels/ranks/subdomain.h"
#include "kernels/solver/fixed_steps.h"
#include "kernels/solver/input_field.h"
#include "kernels/solver/solver.h"

namespace sim::advection {

/// The stencil's reach, and so the width of the frame that keeps its values at a wall.
constexpr int kReach = 2;
constexpr int kMinSide = 2 * kReach + 1;
/// In a pass over a part of the grid, and so between two exchanges of its halo.
constexpr int kMostSteps = 8;

struct Problem {
  Grid grid;
  FixedSteps time;
  InputField ink;
  InputField u;
  InputField v;
  Extent blocks{1, 1, 1};  ///< a rank has one
};

/// A GPU stores four cells of a row at once.
inline CutsAllowed cuts_allowed(const Problem& /*problem*/) { return {4, 1, 0}; }
Subdomain subdomain_of(const Problem& problem, Ranks* ranks);

/// The cells that change: [x_begin, x_end) by [y_begin, y_end) of nx by ny.
struct Region {
  int nx;
  int ny;
  int x_begin;
  int x_end;
  int y_begin;
  int y_end;

  static Region moving_part_of(const Grid& grid);
  /// In the positions of the subdomain's arrays.
  static Region moving_part_of(const Subdomain& domain);

  [[nodiscard]] Region within(const Cuboid& part) const;

  [[nodiscard]] SIM_HOST_DEVICE int width() const { return x_end - x_begin; }
  [[nodiscard]] SIM_HOST_DEVICE int height() const { return y_end - y_begin; }
  [[nodiscard]] SIM_HOST_DEVICE bool contains(std::int64_t cell) const {
    const std::int64_t x = cell % nx;
    const std::int64_t y = cell / nx;
    return x >= x_begin && x < x_end && y >= y_begin && y < y_end;
  }
};

/// Loads the inputs, and refuses them as check_inputs_of does. Not part of the host-only library.
std::unique_ptr<Solver> make_solver(const Problem& problem, Target target, const ArrayOpener& open_array);

/// Refuses values that are not finite and a step that is too long, on the host and in bounded memory.
void check_inputs_of(const Problem& problem, Precision precision, const ArrayOpener& open_array);

/// What a solver allocates on its device, on the rank that has the most.
std::int64_t memory_bytes_of(const Problem& problem, Precision precision);

/// The names and shapes of the result fields.
std::map<std::string, Shape> result_shapes_of(const Problem& problem);

/// For the reference key. Precision is left out: both must give the same answer.
void hash(const Problem& problem, Precision precision, Hasher& hasher);

/// Refuses a Courant number above 1, given the largest speeds along x and y outside the frame.
void check_courant(const Problem& problem, double largest_u, double largest_v);

/// A warning if the ink has left its first range by far, which true advection never does.
std::optional<std::string> warn_of_growth(const Summary& first, const Summary& now, std::int64_t step);

constexpr const char* kRoughFlowAdvice =
    "the scheme is unstable where the velocity jumps from cell to cell, so smooth u and v or refine the grid";

}  // namespace sim::advection
