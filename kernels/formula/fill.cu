// The GPU interprets the program with a thread a cell. Every thread takes the same branches.

#include "kernels/device/cuda_backend.cuh"
#include "kernels/formula/fill.h"

namespace sim::formula {
namespace {

template <class Real>
struct Interpret {
  static constexpr int kBytes = sizeof(Real);

  const Instruction* program;
  int length;
  Grid grid;
  Window window;
  Real* out;

  __device__ void operator()(std::int64_t index) const {
    const auto [x, y, z] = Cuboid{{}, window.held.sides}.position(index);
    const Extent position{window.in_grid(0, x), window.in_grid(1, y), window.in_grid(2, z)};
    const std::int64_t cell = index_in(grid.cells, position[0], position[1], position[2]);
    double slots[kMaxSlots];
    for (int i = 0; i < length; ++i) {
      const Instruction& instruction = program[i];
      const auto& [a, b, c] = instruction.operands;
      slots[instruction.result] = instruction.kind == Node::Kind::kOperation
                                      ? apply(instruction.operation, slots[a], slots[b], slots[c])
                                      : leaf_value(instruction, grid, cell, position);
    }
    out[index] = static_cast<Real>(slots[0]);
  }
};

}  // namespace

template <class Real>
void fill(CudaBackend& backend, const Program& program, const Grid& grid, const Window& window, Real* out) {
  backend.for_each(window.held.count(), Interpret<Real>{backend.lend(std::span(program)),
                                                        static_cast<int>(program.size()), grid, window, out});
}

template void fill(CudaBackend&, const Program&, const Grid&, const Window&, float*);
template void fill(CudaBackend&, const Program&, const Grid&, const Window&, double*);

}  // namespace sim::formula
