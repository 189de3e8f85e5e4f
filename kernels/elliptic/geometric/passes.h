#pragma once

// The two passes of a V-cycle over a large level, each fused so that it moves its arrays through memory once.
//
// A pass is a pipeline over the planes of a tile. When plane p comes in, half-sweep h works on plane p - h, and the
// residual is taken one plane behind the last. Tiles overlap by the reach of the pipeline, so the tiling changes no
// bit. Colours follow the unwrapped index, so the two ends of an odd periodic axis are smoothed as if they were not
// joined; only along x on the CPU, where a tile has whole rows, do they see each other's new values.
//
// Per cell, down: reads f, writes u and a share of the coarse f. Up: reads f, u and the coarse u, writes u.
// That is 22 bytes in two dimensions.

#include <map>
#include <vector>

#include "kernels/device/target.h"
#include "kernels/elliptic/cycle.h"
#include "kernels/elliptic/geometric/level.h"

namespace sim::elliptic::geometric {

/// Down: smooth, and restrict the residual. Up: add the interpolated correction, and smooth.
enum class Way : std::uint8_t { kDown, kUp };

struct Pass {
  Way way;
  Level level;
  const float* f;
  const float* u_in;        ///< going down, null stands for zero
  float* u_out;             ///< not u_in
  float* coarse;            ///< down, the coarse f that it writes; up, the coarse u that it reads
  Correction correction{};  ///< up, where the result goes in place of u_out, if anywhere

  [[nodiscard]] double bytes() const {
    const double out = correction.x == nullptr ? sizeof(float) : (correction.onto_zero ? 1.0 : 2.0) * sizeof(double);
    return static_cast<double>(count_of(level.cells)) * ((u_in == nullptr ? 1.0 : 2.0) * sizeof(float) + out) +
           static_cast<double>(count_of(level.coarse_cells())) * sizeof(float);
  }

  /// How far from a cell its result depends on the inputs, rounded up to even.
  [[nodiscard]] SIM_INLINE int halo() const {
    return way == Way::kDown && u_in != nullptr ? kHalfSweeps + 2 : kHalfSweeps;
  }
};

/// Added to the diagonal, so that a ghost, which has no couplings, stays zero without a test.
constexpr float kLeastDiagonal = 1e-37F;

/// Queues passes. It borrows the back end.
template <class Backend, int kAxes>
class Passes;

template <int kAxes>
class Passes<CpuBackend, kAxes> {
 public:
  Passes(CpuBackend& backend, const Extent& cells);
  void run(const Pass& pass);

 private:
  CpuBackend& backend_;
  std::vector<std::vector<float>> scratch_;  // by worker
};

template <int kAxes>
class Passes<CudaBackend, kAxes> {
 public:
  Passes(CudaBackend& backend, const Extent& cells);
  void run(const Pass& pass);

 private:
  CudaBackend& backend_;
  int deepest_ = 0;
  std::map<const void*, int> tiles_at_once_;  // by kernel
};

}  // namespace sim::elliptic::geometric
