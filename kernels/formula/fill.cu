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
  Real* out;

  __device__ void operator()(std::int64_t cell) const {
    const std::array<int, 3> position = grid.position(cell);
    double slots[kMaxSlots];
    for (int i = 0; i < length; ++i) {
      const Instruction& instruction = program[i];
      const auto& [a, b, c] = instruction.operands;
      slots[instruction.result] = instruction.kind == Node::Kind::kOperation
                                      ? apply(instruction.operation, slots[a], slots[b], slots[c])
                                      : leaf_value(instruction, grid, cell, position);
    }
    out[cell] = static_cast<Real>(slots[0]);
  }
};

}  // namespace

template <class Real>
void fill(CudaBackend& backend, const Program& program, const Grid& grid, Real* out) {
  backend.for_each(grid.cell_count(),
                   Interpret<Real>{backend.lend(std::span(program)), static_cast<int>(program.size()), grid, out});
}

template void fill(CudaBackend&, const Program&, const Grid&, float*);
template void fill(CudaBackend&, const Program&, const Grid&, double*);

}  // namespace sim::formula
