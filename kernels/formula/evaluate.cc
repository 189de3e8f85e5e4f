// The CPU runs each instruction over a stretch of a row, which spreads the cost of interpreting and lets it vectorise.

#include <algorithm>

#include "kernels/formula/program.h"

namespace sim::formula {
namespace {

constexpr int kStretch = 256;
constexpr std::int64_t kCellsPerTask = 4096;

using Slots = std::array<std::array<double, kStretch>, kMaxSlots>;

SIM_SIMD_CLONES void run_stretch(const Program& program, const Grid& grid, std::int64_t first, int count,
                                 Slots& slots) {
  const std::array<int, 3> start = grid.position(first);
  for (const Instruction& instruction : program) {
    double* result = slots[instruction.result].data();
    const int distinct = instruction.varies_along_x ? count : 1;
    if (instruction.kind == Node::Kind::kOperation) {
      const double* a = slots[instruction.operands[0]].data();
      const double* b = slots[instruction.operands[1]].data();
      const double* c = slots[instruction.operands[2]].data();
      with_function(instruction.operation, [&](auto function) {
#pragma omp simd
        for (int i = 0; i < distinct; ++i) result[i] = function(a[i], b[i], c[i]);
      });
    } else if (instruction.kind == Node::Kind::kName && instruction.axis == 0) {
      for (int i = 0; i < distinct; ++i) result[i] = grid.centre(0, start[0] + i);
    } else {
      for (int i = 0; i < distinct; ++i) result[i] = leaf_value(instruction, grid, first + i, start);
    }
    const double repeated = result[0];
    std::fill(result + distinct, result + count, repeated);
  }
}

}  // namespace

template <class Real>
void evaluate(const Program& program, const Grid& grid, std::int64_t first, std::span<Real> out) {
  const std::int64_t size = std::ssize(out);
#pragma omp parallel for schedule(guided) if (size > kCellsPerTask)
  for (std::int64_t begin = 0; begin < size; begin += kCellsPerTask) {
    Slots slots;
    const std::int64_t end = std::min(begin + kCellsPerTask, size);
    for (std::int64_t done = begin; done < end;) {
      const std::int64_t left_in_row = grid.cells[0] - (first + done) % grid.cells[0];
      const int count = static_cast<int>(std::min({std::int64_t{kStretch}, left_in_row, end - done}));
      run_stretch(program, grid, first + done, count, slots);
      std::transform(slots[0].begin(), slots[0].begin() + count, &out[done],
                     [](double value) { return static_cast<Real>(value); });
      done += count;
    }
  }
}

template <class Real>
void evaluate(const Program& program, const Grid& grid, const Window& window, Real* out) {
  if (window.held == Cuboid{{}, grid.cells}) return evaluate(program, grid, 0, std::span(out, grid.cell_count()));
  const Extent& sides = window.held.sides;
  const std::int64_t rows = std::int64_t{sides[1]} * sides[2];
#pragma omp parallel for schedule(guided) if (rows > 1 && count_of(sides) > kCellsPerTask)
  for (std::int64_t row = 0; row < rows; ++row) {
    const int y = window.in_grid(1, static_cast<int>(row % sides[1]));
    const int z = window.in_grid(2, static_cast<int>(row / sides[1]));
    for (int done = 0; done < sides[0];) {
      const int x = window.in_grid(0, done);
      const int count = std::min(sides[0] - done, window.period[0] - x);
      evaluate(program, grid, index_in(grid.cells, x, y, z), std::span(out + row * sides[0] + done, count));
      done += count;
    }
  }
}

template void evaluate(const Program&, const Grid&, const Window&, float*);
template void evaluate(const Program&, const Grid&, const Window&, double*);
template void evaluate(const Program&, const Grid&, std::int64_t, std::span<float>);
template void evaluate(const Program&, const Grid&, std::int64_t, std::span<double>);

}  // namespace sim::formula
