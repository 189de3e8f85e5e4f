#include <fftw3.h>
#include <omp.h>

#include <vector>

#include "kernels/core/stopwatch.h"
#include "kernels/device/cpu_backend.h"
#include "tests/bench/bare_pair.h"

namespace sim::testing {
namespace {

template <class Real, class Complex>
BarePair make_pair(const Grid& grid, auto use_threads, auto plan_forward, auto plan_inverse, auto execute, auto destroy,
                   auto forget) {
  const std::vector<int> sides(grid.cells.rend() - grid.dimensions, grid.cells.rend());
  const std::int64_t cells = grid.cell_count();
  CpuBackend backend;
  const std::shared_ptr<Real[]> values = backend.allocate<Real>(cells);
  const std::shared_ptr<Real[]> modes = backend.allocate<Real>(cells / sides.back() * (sides.back() + 2));
  auto* const complex = reinterpret_cast<Complex*>(modes.get());
  const auto own = [&](auto plan) { return std::shared_ptr<std::remove_pointer_t<decltype(plan)>>(plan, destroy); };
  use_threads(omp_get_max_threads());
  const auto forward = own(plan_forward(grid.dimensions, sides.data(), values.get(), complex, FFTW_MEASURE));
  const auto inverse = own(plan_inverse(grid.dimensions, sides.data(), complex, values.get(), FFTW_MEASURE));
  use_threads(1);
  forget();  // or the solver's plans would profit
  std::fill_n(values.get(), cells,
              0);  // a pair multiplies by the cell count, and its time does not depend on the values
  return [values, modes, forward, inverse, execute](int pairs) {
    const Stopwatch stopwatch;
    for (int pair = 0; pair < pairs; ++pair) {
      execute(forward.get());
      execute(inverse.get());
    }
    return stopwatch.seconds();
  };
}

}  // namespace

BarePair bare_fftw_pair(const Grid& grid, Precision precision) {
  fftw_init_threads();
  fftwf_init_threads();
  if (precision == Precision::kFloat32) {
    return make_pair<float, fftwf_complex>(grid, fftwf_plan_with_nthreads, fftwf_plan_dft_r2c, fftwf_plan_dft_c2r,
                                           fftwf_execute, fftwf_destroy_plan, fftwf_forget_wisdom);
  }
  return make_pair<double, fftw_complex>(grid, fftw_plan_with_nthreads, fftw_plan_dft_r2c, fftw_plan_dft_c2r,
                                         fftw_execute, fftw_destroy_plan, fftw_forget_wisdom);
}

}  // namespace sim::testing
