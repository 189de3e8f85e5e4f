#pragma once

#include <algorithm>
#include <map>
#include <memory>

#include "kernels/fft/slab_steps.h"
#include "kernels/fft/transform.h"
#include "kernels/fft/transposition.h"

namespace sim::fft {

/// Across ranks: each transforms its planes, a transposition gives it whole lines along the last axis, and it
/// transforms those. One chunk of planes travels while the next is transformed. All ranks make each call together.
template <class Backend, class Real>
class SlabTransform final : public AnyTransform<Real> {
 public:
  /// Borrows both.
  SlabTransform(Backend& backend, const Slabs& slabs)
      : backend_(backend),
        grid_(slabs.cells.whole()),
        share_(slabs.modes.own()),
        transposition_(slabs, kPrecisionOf<Real>) {
    const int planes = slabs.cells.own().sides.at(last_axis_);
    between_ = backend.template allocate<Real>(
        std::max({planes * modes_a_plane(), std::int64_t{2} * last_.pairs() * last_.length,
                  transposition_.opposites().count()}));
    for (const Chunk& chunk : transposition_.chunks()) {
      if (chunk.planes > 0 && !of_planes_.contains(chunk.planes))
        of_planes_[chunk.planes] = make_fft<Real>(backend, cells_of(chunk), Axes::kXAndY);
    }
    if (has_walls_)
      fourier_ =
          backend.template allocate<Complex<Real>>(count_of(half_spectrum(cells_of(transposition_.chunks()[0]))));
  }

  void forward(const Basis& basis, Real* values, Real* modes) override {
    const Timer timer("forward transform");
    for (Chunk& chunk : transposition_.chunks()) {
      if (chunk.planes > 0) forward_planes(basis, chunk, values);
      chunk.exchange.start(between_.get(), modes);
    }
    for (Chunk& chunk : transposition_.chunks()) chunk.exchange.finish();
    if (!has_walls_) return of_lines_->along_z(Direction::kForward, as_complex(modes));
    over_lines(FoldLines<Real, Direction::kForward>{last_, basis[last_axis_], modes, paired()});
    of_lines_->along_z(Direction::kForward, paired());
    over_lines(TurnLines<Real, Direction::kForward>{last_, tables_.twiddles()[last_axis_], modes, paired()});
  }

  void inverse(const Basis& basis, Real* modes, Real* values) override {
    const Timer timer("inverse transform");
    if (has_walls_) {
      over_lines(TurnLines<Real, Direction::kInverse>{last_, tables_.twiddles()[last_axis_], modes, paired()});
      of_lines_->along_z(Direction::kInverse, paired());
      over_lines(FoldLines<Real, Direction::kInverse>{last_, basis[last_axis_], modes, paired()});
    } else {
      of_lines_->along_z(Direction::kInverse, as_complex(modes));
    }
    for (Chunk& chunk : transposition_.chunks()) chunk.exchange.start(between_.get(), modes, Way::kBack);
    for (Chunk& chunk : transposition_.chunks()) {
      chunk.exchange.finish();
      if (chunk.planes > 0) inverse_planes(basis, chunk, values);
    }
  }

  void make_hermitian(Real* modes) override {
    if (has_walls_) return;
    transposition_.exchange_of_opposites().run(modes, between_.get());
    const Cuboid held = transposition_.opposites();
    if (held.empty()) return;
    backend_.for_each(Extent{held.sides[0] / 2, held.sides[1], held.sides[2]},
                      MeetMirrors<Real>{share_, held, last_axis_ == 2, between_.get(), modes});
  }

  void differentiate(const Basis& basis, int axis, Real* from, Real* to) override {
    const Wave result = after_derivative(basis, axis)[axis];
    const bool across_ranks = has_walls_ && axis == last_axis_ - 1;
    if (across_ranks) transposition_.exchange_of_mirrors().run(from, between_.get());
    backend_.for_each(share_.sides, Differentiate<Real>{share_.sides, axis, !has_walls_, result,
                                                        tables_.odd_wavenumbers(axis, result),
                                                        across_ranks ? between_.get() : from, to, across_ranks});
  }

 private:
  using Chunk = Transposition::Chunk;

  // In two dimensions a plane is a row, so the last axis is always taken as z.
  [[nodiscard]] int rows_a_plane() const { return last_axis_ == 2 ? grid_.cells[1] : 1; }
  [[nodiscard]] Extent cells_of(const Chunk& chunk) const { return {grid_.cells[0], rows_a_plane(), chunk.planes}; }
  [[nodiscard]] std::int64_t modes_a_plane() const { return std::int64_t{Modes(grid_).extent()[0]} * rows_a_plane(); }
  [[nodiscard]] Real* part_of(Real* values, const Chunk& chunk) const {
    return values + index_in(cells_of(chunk), 0, 0, chunk.first_plane);
  }
  [[nodiscard]] Real* between(const Chunk& chunk) const { return between_.get() + chunk.first_plane * modes_a_plane(); }
  [[nodiscard]] Complex<Real>* paired() const { return as_complex(between_.get()); }

  [[nodiscard]] Basis in_planes(const Basis& basis) const {
    return {basis[0], last_axis_ == 2 ? basis[1] : Wave::kPeriodic, Wave::kPeriodic};
  }
  [[nodiscard]] Twiddles<Real> twiddles_in_planes() const { return {tables_.twiddles()[0], tables_.twiddles()[1]}; }

  template <class Body>
  void over_lines(const Body& body) {
    backend_.for_each(Extent{last_.pairs(), last_.length, 1}, body);
  }

  void forward_planes(const Basis& basis, const Chunk& chunk, Real* values) {
    Fft<Real>& fft = *of_planes_.at(chunk.planes);
    if (!has_walls_) return fft.forward(part_of(values, chunk), as_complex(between(chunk)));
    const Extent cells = cells_of(chunk);
    backend_.for_each(cells,
                      Fold<Real, Direction::kForward>{cells, in_planes(basis), part_of(values, chunk), between(chunk)});
    fft.forward(between(chunk), fourier_.get());
    backend_.for_each(half_spectrum(cells),
                      ToCoefficients<Real>{cells, twiddles_in_planes(), fourier_.get(), between(chunk)});
  }

  void inverse_planes(const Basis& basis, const Chunk& chunk, Real* values) {
    Fft<Real>& fft = *of_planes_.at(chunk.planes);
    if (!has_walls_) return fft.inverse(as_complex(between(chunk)), part_of(values, chunk));
    const Extent cells = cells_of(chunk);
    backend_.for_each(half_spectrum(cells),
                      FromCoefficients<Real>{cells, twiddles_in_planes(), between(chunk), fourier_.get()});
    fft.inverse(fourier_.get(), between(chunk));
    backend_.for_each(cells,
                      Fold<Real, Direction::kInverse>{cells, in_planes(basis), between(chunk), part_of(values, chunk)});
  }

  Backend& backend_;
  Grid grid_;
  Cuboid share_;  // of the modes
  Transposition transposition_;
  bool has_walls_ = !Modes(grid_).is_half_spectrum();
  int last_axis_ = grid_.dimensions - 1;
  LastAxis last_{static_cast<int>(share_.count() / grid_.cells.at(last_axis_)), grid_.cells.at(last_axis_)};
  AxisTables<Backend, Real> tables_{backend_, grid_, share_};
  std::map<int, std::unique_ptr<Fft<Real>>> of_planes_;  // by their number
  // Of a box whose half spectrum has that many lines.
  std::unique_ptr<Fft<Real>> of_lines_ = make_fft<Real>(backend_, {2 * last_.pairs() - 1, 1, last_.length}, Axes::kZ);
  BufferOf<Backend, Real> between_;  // the two stages
  BufferOf<Backend, Complex<Real>> fourier_;
};

}  // namespace sim::fft
