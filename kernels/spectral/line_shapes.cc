#include "kernels/spectral/line_shapes.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

#include "kernels/core/portable.h"
#include "kernels/fft/fft.h"
#include "kernels/fft/modes.h"

namespace sim::spectral {
namespace {

constexpr int kShortestLine = 16;
constexpr int kRegisterBytes = 256 << 10;  // of a multiprocessor
constexpr int kMostPointBytes = 256;       // a thread; with their work space, they fill 128 registers
constexpr int kFewestThreads = 64;
constexpr int kMostThreads = 1024;
// Columns are read so many bytes wide. Fewer waste most of each sector, and more gain nothing.
constexpr int kNarrowestBytes = 16;
constexpr int kWidestBytes = 256;

int pair_bytes(const LineShape& shape) { return 2 * static_cast<int>(value_bytes(shape.precision)); }

std::int64_t all_lines(const LineShape& shape) {
  const std::int64_t points = shape.axis == 0 ? count_of(shape.cells) / 2 : count_of(fft::half_spectrum(shape.cells));
  return points / shape.cells.at(shape.axis);
}

bool fits(const LineShape& shape, int shared_bytes) {
  const int width = shape.lines * pair_bytes(shape);
  if (shape.points > shape.cells.at(shape.axis) || shape.points * pair_bytes(shape) > kMostPointBytes) return false;
  if (shape.threads() > kMostThreads || shape.blocks_at_once() == 0 || shape.shared_bytes() > shared_bytes)
    return false;
  if (shape.axis > 0) return width >= kNarrowestBytes && width <= kWidestBytes;
  const bool all = shape.lines == all_lines(shape);
  return shape.lines <= all_lines(shape) && (shape.threads() >= kFewestThreads || all) &&
         (shape.threads() <= 4 * kFewestThreads || shape.lines == 1);
}

// In doublings, how far it is from the shape that has been fastest.
double distance_from_best(const LineShape& shape) {
  const auto doublings = [](double value, double best) { return std::abs(std::log2(value / best)); };
  const double few_blocks = std::max(0.0, std::log2(128.0 / static_cast<double>(shape.blocks())));
  if (shape.axis == 0) return doublings(shape.points, 16) + doublings(shape.threads(), 128) + 1.5 * few_blocks;
  // The last axis has the formula of the modes, which needs registers too.
  const bool last = shape.axis == 2 || shape.cells[2] == 1;
  const bool single = shape.precision == Precision::kFloat32;
  return doublings(shape.points, single && !last ? 16 : 8) +
         2 * doublings(shape.lines * pair_bytes(shape), single || last ? 128 : 64) + 3 * few_blocks;
}

}  // namespace

std::string LineShape::name() const { return fmt::format("points={} lines={}", points, lines); }

int LineShape::shared_bytes() const { return threads() * (points + 1) * pair_bytes(*this); }

std::int64_t LineShape::blocks() const { return divide_up<std::int64_t>(all_lines(*this), lines); }

int LineShape::blocks_at_once() const {
  const int bytes_a_thread = 2 * std::max(points, 16) * pair_bytes(*this);
  return std::min(kRegisterBytes / (std::max(threads(), 32) * bytes_a_thread), 16);
}

std::vector<LineShape> line_shapes(const Grid& grid, Precision precision, int axis, int shared_bytes) {
  const int length = grid.cells.at(axis);
  if (grid.dimensions < 2 || !fft::Modes(grid).is_half_spectrum() || length < kShortestLine ||
      length > kMostThreads * kMostPointBytes || !std::has_single_bit(static_cast<unsigned>(length)))
    return {};
  std::vector<LineShape> shapes;
  for (const int points : {8, 16, 32}) {
    for (int lines = 1; lines <= kFewestThreads; lines *= 2) {
      const LineShape shape{grid.cells, precision, axis, points, lines};
      if (fits(shape, shared_bytes)) shapes.push_back(shape);
    }
  }
  std::ranges::sort(shapes, {}, [](const LineShape& shape) {
    return std::tuple(distance_from_best(shape), shape.points, shape.lines);
  });
  return shapes;
}

}  // namespace sim::spectral
