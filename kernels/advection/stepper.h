#pragma once

#include <memory>
#include <vector>

#include "kernels/advection/problem.h"
#include "kernels/advection/tiling.h"

namespace sim::advection {

/// Several steps in one pass over memory. Per cell: reads ink, u and v, writes next = 16 bytes in float32.
///
/// Both axes are read as periodic. A wall is a frame where u = v = 0, and only `moving` is written.
template <class Real>
struct Pass {
  Region moving;
  const Real* ink;
  const Real* u;
  const Real* v;
  Real* next;
  Real step_over_dx;
  Real step_over_dy;
  int steps;  ///< from 1 to steps_per_pass()
};

/// Whether the cells around a stepper's region stay as they are, or others move them.
enum class Surroundings : std::uint8_t { kStill, kMoving };

/// The hot loop, written for each back end. The result's bits do not depend on how steps are grouped into passes.
template <class Backend, class Real>
class Stepper;

template <class Real>
struct CpuScratch;

template <class Real>
class Stepper<CpuBackend, Real> {
 public:
  Stepper(CpuBackend& backend, const Region& moving, Surroundings surroundings = Surroundings::kStill);
  ~Stepper();

  [[nodiscard]] int steps_per_pass() const { return steps_per_pass_; }
  void run(const Pass<Real>& pass);

 private:
  CpuBackend& backend_;
  int strips_;
  int bands_;
  int threads_;
  int steps_per_pass_;
  std::vector<CpuScratch<Real>> scratch_;  // one a thread
};

template <class Real>
class Stepper<CudaBackend, Real> {
 public:
  Stepper(CudaBackend& backend, const Region& moving, Surroundings surroundings = Surroundings::kStill);

  [[nodiscard]] int steps_per_pass() const { return tiling_.steps_per_pass(); }
  /// Queues the pass and returns without waiting.
  void run(Pass<Real> pass);

 private:
  CudaBackend& backend_;
  Tiling tiling_;
  const void* function_ = nullptr;
  int shared_bytes_ = 0;
  std::shared_ptr<std::uint64_t[]> mailboxes_;  // see resident_kernel.cuh
  unsigned rounds_ = 0;
};

}  // namespace sim::advection
