#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "kernels/field/grid.h"

namespace sim::testing {

/// du/dt = div(M grad mu), with mu = u^3 - u - laplacian(u) and M = 1 + u^2, by plain loops over cells and sides.
struct PlainDifferences {
  using Values = std::vector<double>;

  Grid grid;
  Values inside;
  std::array<std::optional<double>, 6> values{};
  std::array<double, 6> fluxes{};

  void step(Values& u, double length) const {
    Values mu = divergence(Values(u.size(), 1), u, [](double value) { return value; });
    Values mobility(u.size());
    for (std::size_t cell = 0; cell < u.size(); ++cell) {
      mu[cell] = slope(u[cell]) - mu[cell];
      mobility[cell] = 1 + u[cell] * u[cell];
    }
    const Values rate = divergence(mobility, mu, slope);
    for (std::int64_t cell = 0; cell < std::ssize(u); ++cell) {
      double fed = 0;
      for (int side = 0; side < 2 * grid.dimensions; ++side)
        fed += neighbour(cell, side) ? 0 : fluxes.at(side) / grid.spacing.at(side / 2);
      if (inside[cell] > 0) u[cell] += length * (rate[cell] + fed);
    }
  }

 private:
  static double slope(double u) { return u * u * u - u; }

  [[nodiscard]] std::optional<std::int64_t> neighbour(std::int64_t cell, int side) const {
    std::array<int, 3> at = grid.position(cell);
    int& along = at.at(side / 2);
    const int count = grid.cells.at(side / 2);
    along += side % 2 * 2 - 1;
    if ((along < 0 || along == count) && !grid.periodic.at(side / 2)) return std::nullopt;
    along = (along + count) % count;
    return index_in(grid.cells, at[0], at[1], at[2]);
  }

  [[nodiscard]] Values divergence(const Values& weight, const Values& of,
                                  const std::function<double(double)>& on_wall) const {
    Values sums(of.size());
    for (std::int64_t cell = 0; cell < std::ssize(of); ++cell) {
      for (int side = 0; side < 2 * grid.dimensions; ++side) {
        const std::optional<std::int64_t> other = neighbour(cell, side);
        const std::optional<double> value = values.at(side);
        double flux = !other && value ? 2 * weight[cell] * (on_wall(*value) - of[cell]) : 0;
        if (other && inside[*other] > 0) flux = (weight[cell] + weight[*other]) / 2 * (of[*other] - of[cell]);
        sums[cell] += flux / (grid.spacing.at(side / 2) * grid.spacing.at(side / 2));
      }
    }
    return sums;
  }
};

}  // namespace sim::testing
