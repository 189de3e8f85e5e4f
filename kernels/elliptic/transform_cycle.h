#pragma once

#include <cmath>

#include "kernels/elliptic/cycle.h"
#include "kernels/elliptic/medium.h"
#include "kernels/elliptic/settings.h"
#include "kernels/fft/transform.h"

namespace sim::elliptic {

/// Between the grid and its mirrored_grid(). On a doubled axis, the mirror is at the wall that has no value.
struct Mirror {
  Extent cells;
  Extent doubled;
  std::array<int, 3> offset;  ///< of the grid within the doubled one

  [[nodiscard]] SIM_INLINE int fold(int axis, int index) const {
    const int own = index - offset[axis];
    if (own < 0) return -1 - own;
    return own < cells[axis] ? own : 2 * cells[axis] - 1 - own;
  }
};

/// Over the doubled grid.
struct Unfold {
  static constexpr int kBytes = 2 * sizeof(double);

  Mirror mirror;
  const double* from;
  double* to;

  SIM_INLINE void operator()(int x, int y, int z) const {
    to[index_in(mirror.doubled, x, y, z)] =
        from[index_in(mirror.cells, mirror.fold(0, x), mirror.fold(1, y), mirror.fold(2, z))];
  }
};

/// Over the grid.
struct Crop {
  static constexpr int kBytes = 2 * sizeof(double);

  Mirror mirror;
  const double* from;
  double* to;

  SIM_INLINE void operator()(int x, int y, int z) const {
    to[index_in(mirror.cells, x, y, z)] =
        from[index_in(mirror.doubled, x + mirror.offset[0], y + mirror.offset[1], z + mirror.offset[2])];
  }
};

/// Over the modes. The mean of a singular problem becomes zero.
struct DivideByEigenvalues {
  static constexpr int kBytes = 2 * sizeof(double);

  Extent extent;
  std::array<const double*, 3> along;
  double absorption;
  double normalisation;
  double* modes;

  SIM_INLINE void operator()(int x, int y, int z) const {
    const double eigenvalue = absorption + along[0][x] + along[1][y] + along[2][z];
    modes[index_in(extent, x, y, z)] *= eigenvalue > 0 ? normalisation / eigenvalue : 0;
  }
};

/// The exact inverse for a uniform medium, whose eigenvectors are the waves of the transforms.
template <class Backend>
class TransformCycle : public Cycle<double> {
 public:
  TransformCycle(Backend& backend, const Medium& medium)
      : backend_(backend),
        grid_(mirrored_grid(medium.grid, medium.fixed)),
        mirror_{medium.grid.cells, grid_.cells, {}},
        absorption_(medium.absorption.constant) {
    for (int side = 0; side < 6; side += 2) {
      const int axis = side / 2;
      if (medium.fixed.at(side) || medium.fixed.at(side + 1)) basis_.at(axis) = fft::Wave::kSine;
      if (!medium.fixed.at(side) && medium.fixed.at(side + 1)) mirror_.offset.at(axis) = medium.grid.cells.at(axis);
      eigenvalues_.at(axis) = tabulate<double>(backend, layout_.extent().at(axis), [&](int index) {
        const double spacing = grid_.spacing.at(axis);
        const double sine = std::sin(layout_.wavenumber(basis_.at(axis), axis, index) * spacing / 2);
        return sine == 0 ? 0 : medium.conductivity.constant * std::pow(2 * sine / spacing, 2);
      });
    }
  }

  void apply(const double* residual, double* error, bool /*from_nothing*/) override {
    backend_.for_each(grid_.cells, Unfold{mirror_, residual, values_.get()});
    transform_.forward(basis_, values_.get(), modes_.get());
    backend_.for_each(layout_.extent(),
                      DivideByEigenvalues{layout_.extent(),
                                          {eigenvalues_[0].get(), eigenvalues_[1].get(), eigenvalues_[2].get()},
                                          absorption_,
                                          1 / static_cast<double>(grid_.cell_count()),
                                          modes_.get()});
    transform_.inverse(basis_, modes_.get(), values_.get());
    backend_.for_each(mirror_.cells, Crop{mirror_, values_.get(), error});
  }

  [[nodiscard]] int sweeps() const override { return 0; }

 private:
  Backend& backend_;
  Grid grid_;
  Mirror mirror_;
  double absorption_;
  fft::Basis basis_ = fft::basis_of(grid_);
  fft::Modes layout_{grid_};
  fft::Transform<Backend, double> transform_{backend_, grid_};
  std::array<BufferOf<Backend, double>, 3> eigenvalues_;
  BufferOf<Backend, double> values_ = backend_.template allocate<double>(count_of(layout_.extent()));
  BufferOf<Backend, double> modes_ = backend_.template allocate<double>(count_of(layout_.extent()));
};

}  // namespace sim::elliptic
