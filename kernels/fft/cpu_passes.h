#pragma once

// FFTW's measured plans differ from run to run, and its estimated ones are slow for real or strided data. So FFTW gets
// only what it estimates well, one contiguous complex line at a time, and the lines are gathered and shared out here.

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "kernels/device/workers.h"
#include "kernels/fft/fft.h"

namespace sim::fft {

template <class Real>
class FftwLines;

/// Two neighbouring rows, or one that is left over, in the hands of a worker.
struct RowPair {
  int worker;
  std::int64_t first_row;
  std::int64_t rows;
  std::int64_t first_cell;
};

/// The passes that a transform on the CPU is made of. See Fft for their conventions.
template <class Real>
class CpuPasses {
 public:
  using Value = Complex<Real>;
  using Visit = std::function<void(const RowPair&)>;

  CpuPasses(CpuBackend& backend, const Extent& cells, Axes axes = Axes::kAll);
  ~CpuPasses();

  [[nodiscard]] int workers() const { return pair_workers_.count(); }

  /// Along x, from within a Visit. `values` are those of the pair alone, and `modes` the whole half spectrum.
  void forward_pair(const RowPair& pair, const Real* values, Value* modes) const;
  void inverse_pair(const RowPair& pair, const Value* modes, Real* values) const;

  void along(int axis, Direction direction, Value* modes) const;
  void for_each_pair(const Visit& visit) const;
  /// The same, after taking the spectra `from` back along z and y, and before taking those of `to` forward along them.
  /// Where there are enough slabs of x and y to share out, each goes through all of that while it is in the cache.
  void between(std::span<Value* const> from, std::span<Value* const> to, const Visit& visit) const;

 private:
  class Columns;

  [[nodiscard]] std::int64_t pairs_per_slab() const { return divide_up(slab_rows_, 2); }
  void visit_pairs(int worker, std::int64_t first, std::int64_t end, const Visit& visit) const;

  int length_;
  int slab_rows_;
  Workers pair_workers_;
  std::optional<Workers> slab_workers_;
  std::unique_ptr<FftwLines<Real>> rows_;
  std::array<std::unique_ptr<Columns>, 3> columns_;  // by axis
};

}  // namespace sim::fft
