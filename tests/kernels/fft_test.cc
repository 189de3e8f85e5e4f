// The transforms against the sums that define them.

#include <fmt/ranges.h>

#include <complex>
#include <numbers>
#include <random>

#include "kernels/device/cpu_backend.h"
#include "kernels/spectral/machine.h"
#include "tests/support/axis_by_axis.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

namespace sim::testing {
namespace {

using std::numbers::pi;

using fft::Wave;
using spectral::Array;
using spectral::Assign;
using spectral::Space;
using Spectrum = std::vector<std::complex<double>>;

std::vector<double> random_values(std::int64_t count, std::mt19937& random) {
  std::vector<double> values(count);
  for (double& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
  return values;
}

// Applies the matrix `entry(to, from)` along an axis, whose length becomes `length`.
template <class Value, class Entry>
std::vector<Value> along(int axis, Extent& extent, int length, const std::vector<Value>& values, const Entry& entry) {
  const Extent before = extent;
  extent.at(axis) = length;
  std::vector<Value> result(count_of(extent));
  for (std::int64_t cell = 0; cell < count_of(extent); ++cell) {
    std::array<int, 3> at = Grid{.cells = extent}.position(cell);
    const int to = at.at(axis);
    for (at.at(axis) = 0; at.at(axis) < before.at(axis); ++at.at(axis)) {
      result[cell] += entry(to, at.at(axis)) * values[index_in(before, at[0], at[1], at[2])];
    }
  }
  return result;
}

Spectrum fourier_along(int axis, Extent& extent, const Spectrum& values) {
  const int n = extent.at(axis);
  return along(axis, extent, axis == 0 ? n / 2 + 1 : n, values,
               [&](int k, int j) { return std::polar(1.0, -2 * pi * (k * j % n) / n); });
}

template <class Complex>
std::vector<double> parts_of(const std::vector<Complex>& values) {
  std::vector<double> parts;
  for (const Complex& value : values) {
    if constexpr (requires { value.re; }) {
      parts.insert(parts.end(), {value.re, value.im});
    } else {
      parts.insert(parts.end(), {value.real(), value.imag()});
    }
  }
  return parts;
}

// The wave at an index of modes.h's real layout, in cell j of n; or its derivative, for cells of width 1.
double wave_at(Wave wave, int n, int index, int j, bool derivative = false) {
  if (wave == Wave::kPeriodic) {
    const double k = 2 * pi * (2 * index <= n ? index : index - n) / n;
    if (!derivative) return std::cos(k * j) + std::sin(k * j);
    return 2 * index == n ? 0 : k * (std::cos(k * j) - std::sin(k * j));
  }
  const double k = pi * (wave == Wave::kCosine ? index : n - index) / n;
  const double angle = k * (j + 0.5) - (wave == Wave::kSine ? pi / 2 : 0);
  return derivative ? -k * std::sin(angle) : std::cos(angle);
}

// Random values on a grid of unit cells, and what the sums make of them.
struct Sample {
  Sample(const Extent& cells, int dimensions, const fft::Basis& waves, std::mt19937& random)
      : grid{dimensions, cells, {}, {1, 1, 1}, {}}, basis(waves), values(random_values(count_of(cells), random)) {
    for (int axis = 0; axis < 3; ++axis) grid.periodic.at(axis) = basis.at(axis) == Wave::kPeriodic;
  }

  [[nodiscard]] std::vector<double> spectrum() const {
    Extent extent = grid.cells;
    if (basis == fft::Basis{}) {
      Spectrum modes(values.begin(), values.end());
      for (const int axis : {0, 1, 2}) modes = fourier_along(axis, extent, modes);
      return parts_of(modes);
    }
    std::vector<double> modes = values;
    for (const int axis : {0, 1, 2}) {
      const int n = extent.at(axis);
      modes = along(axis, extent, n, modes, [&](int index, int j) { return wave_at(basis.at(axis), n, index, j); });
    }
    return modes;
  }

  [[nodiscard]] std::vector<double> derivative(int axis) const {
    Extent extent = grid.cells;
    const int n = extent.at(axis);
    const Wave wave = basis.at(axis);
    const auto coefficients = along(axis, extent, n, values, [&](int index, int j) {
      return wave_at(wave, n, index, j) * (wave == Wave::kPeriodic || index == 0 ? 1 : 2) / n;
    });
    return along(axis, extent, n, coefficients, [&](int j, int index) { return wave_at(wave, n, index, j, true); });
  }

  Grid grid;
  fft::Basis basis;
  std::vector<double> values;
};

class Transform : public OnTarget {
 protected:
  static double tolerance() { return by_precision(3e-6, 1e-13); }

  static void check(const Sample& sample) {
    SCOPED_TRACE(fmt::format("cells {}, waves {}", sample.grid.cells, std::as_bytes(std::span(sample.basis))));
    spectral::Plan plan(sample.grid, 0, GetParam().device);
    const Array values = plan.new_array();
    const Array modes = plan.new_array();
    const Array work = plan.new_array();
    const Assign normalise{Space::kModes, {{modes, plan.normalisation() * modes}}};
    const Assign power{Space::kModes, {{work, plan.parseval_weight(sample.basis) * square(modes)}}};
    const auto machine = make_machine(plan, GetParam());
    const auto expect_cells = [&](const std::vector<double>& expected, double slack) {
      const std::vector<double> actual = all_values(*machine->open(values));
      for (std::size_t i = 0; i < expected.size(); ++i) ASSERT_NEAR(actual[i], expected[i], slack * tolerance()) << i;
    };

    const Shape shape = sample.grid.shape();
    machine->load(
        {"u", "u", StoredArray{}},
        [&](const StoredArray&) { return std::make_unique<HostArray<double>>(shape, sample.values); }, values);
    machine->run_once({spectral::Forward{sample.basis, values, modes}, spectral::MakeHermitian{modes}});
    std::vector<double> expected = sample.spectrum();
    expected.resize(sample.values.size());  // all that can be read as cells; Parseval's sum covers the rest
    EXPECT_LT(relative_error(all_values(*machine->open(modes)), expected), tolerance());

    machine->run_once({normalise, power});
    const double squares = std::inner_product(sample.values.begin(), sample.values.end(), sample.values.begin(), 0.0);
    EXPECT_NEAR(machine->summarise(work, Space::kModes).sum, squares / std::ssize(sample.values), tolerance());

    for (int axis = 0; axis < sample.grid.dimensions; ++axis) {
      machine->run_once({spectral::Differentiate{sample.basis, axis, modes, work},
                         spectral::Inverse{fft::after_derivative(sample.basis, axis), work, values}});
      expect_cells(sample.derivative(axis), 10);
    }
    machine->run_once({spectral::Inverse{sample.basis, modes, values}});
    expect_cells(sample.values, 1);
  }
};

TEST_P(Transform, MatchesTheSumsForEveryMixOfWalls) {
  std::mt19937 random(1);
  const auto side = [&] { return std::uniform_int_distribution(1, 12)(random); };
  for (int mix = 0; mix < 27; ++mix) {
    const fft::Basis basis = {Wave(mix % 3), Wave(mix / 3 % 3), Wave(mix / 9)};
    check({{side(), side(), side()}, 3, basis, random});
    if (mix < 9) check({{side(), side(), 1}, 2, basis, random});
    if (mix < 3) check({{side(), 1, 1}, 1, basis, random});
  }
}

TEST_P(Transform, TakesPrimeOddAndThinGrids) {
  std::mt19937 random(2);
  for (const Extent& cells : {Extent{131, 67, 1}, {64, 1, 9}, {1, 137, 2}, {1, 1, 1}, {2, 2, 2}, {38, 35, 6}}) {
    check({cells, 3, {}, random});
    check({cells, 3, {Wave::kSine, Wave::kCosine, Wave::kPeriodic}, random});
  }
}

TEST_P(Transform, GoesAlongPlanesAndThenAcrossThem) {
  std::mt19937 random(3);
  for (const Extent& cells : {Extent{37, 6, 5}, {16, 1, 9}, {1, 4, 3}}) {
    const std::vector<double> values = random_values(count_of(cells), random);
    dispatch(GetParam(), [&]<class Backend, class Real>() {
      const AxisByAxis result = transform_axis_by_axis<Backend>(cells, std::vector<Real>(values.begin(), values.end()));
      Extent extent = cells;
      Spectrum expected(values.begin(), values.end());
      expected = fourier_along(0, extent, expected);
      for (const int axis : {1, 2}) {
        expected = fourier_along(axis, extent, expected);
        EXPECT_LT(relative_error(parts_of(result.after_stage[axis - 1]), parts_of(expected)), tolerance()) << axis;
      }
      for (std::size_t i = 0; i < values.size(); ++i)
        ASSERT_NEAR(result.back[i] / values.size(), values[i], tolerance());
    });
  }
}

INSTANTIATE_TEST_SUITE_P(, Transform, all_targets(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace sim::testing
