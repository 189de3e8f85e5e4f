#include "kernels/pointwise/cpu_kernel.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <utility>

#include "kernels/device/workers.h"
#include "kernels/formula/random.h"
#include "kernels/pointwise/simd_math.h"

namespace sim::pointwise {
namespace {

constexpr int kSlotBytes = 24 << 10;  // in all
constexpr int kShortestStretchBytes = 256;
constexpr int kLongestStretchBytes = 2048;
constexpr std::int64_t kCellsPerTask = 512;
constexpr std::ptrdiff_t kTermsPerPass = 24;  // that take as long as a pass of a transform

template <class Real>
void fill_with_random(const Term& term, const formula::RandomStream& stream, std::int64_t first, int count, Real* out) {
  const bool normal = term.kind == Term::Kind::kNormal;
  for (int i = 0; i < count; ++i)
    out[i] = static_cast<Real>(normal ? stream.normal(first + i) : stream.uniform(first + i));
}

template <class Real>
void fill_from_table(const Real* table, int axis, const Extent& extent, std::int64_t first, int count, Real* out) {
  std::int64_t row = first / extent[0];
  for (int x = static_cast<int>(first % extent[0]); count > 0; x = 0, ++row) {
    const int run = std::min(count, extent[0] - x);
    const std::int64_t across = axis == 1 ? row % extent[1] : row / extent[1];
    out = axis == 0 ? std::copy_n(table + x, run, out) : std::fill_n(out, run, table[across]);
    count -= run;
  }
}

template <class Real>
SIM_SIMD_CLONES void compute(CpuInstruction::Form form, Operation operation, const Real* a, const Real* b,
                             const Real* c, int count, Real* result) {
  const auto loop = [&](auto function) {
#pragma omp simd
    for (int i = 0; i < count; ++i) result[i] = function(a[i], b[i], c[i]);
  };
  switch (form) {
    case CpuInstruction::Form::kCopy: return loop([](Real value, Real, Real) { return value; });
    case CpuInstruction::Form::kAddProduct:
      return loop([](Real sum, Real left, Real right) { return sum + left * right; });
    case CpuInstruction::Form::kSubtractProduct:
      return loop([](Real sum, Real left, Real right) { return sum - left * right; });
    case CpuInstruction::Form::kMultiplyProduct:
      return loop([](Real factor, Real left, Real right) { return factor * (left * right); });
    case CpuInstruction::Form::kTerm: return formula::with_function<Real>(operation, loop);
  }
}

}  // namespace

template <class Real>
CpuKernel<Real>::CpuKernel(CpuBackend& backend, Kernel kernel, const Bindings<Real>& bindings, int workers)
    : kernel_(std::move(kernel)),
      bindings_(bindings),
      stretch_(std::clamp<int>(std::bit_floor<unsigned>(kSlotBytes / (program_.slot_count + 1)), kShortestStretchBytes,
                               kLongestStretchBytes) /
               sizeof(Real)),
      workers_(workers),
      shared_values_(kernel_.terms.size()) {
  kernel_.check_range(kPrecisionOf<Real>);
  for (Worker& worker : workers_) {
    // With a gap, so that one worker's prefetching does not take the next one's slots.
    worker.slots = backend.allocate<Real>(std::int64_t{program_.slot_count} * stretch_ + 1024);
    worker.stand_ins.resize(bindings.arrays.size());
  }
}

template <class Real>
void CpuKernel<Real>::read_dials() {
  for (std::size_t index = 0; const Term& term : kernel_.terms) {
    const auto& [a, b, c] = term.operands;
    double value = term.kind == Term::Kind::kDial ? bindings_.dials[term.id] : term.value;
    if (term.kind == Term::Kind::kOperation && !term.by_cell) {
      value = formula::apply(term.operation, shared_values_[a], shared_values_[b], shared_values_[c]);
    }
    if (std::exchange(shared_values_[index++], value) == value) continue;
    for (Worker& worker : workers_) worker.stale = true;
  }
}

template <class Real>
void CpuKernel<Real>::run(int worker, std::int64_t first, std::int64_t count) {
  Real* const slots = workers_[worker].slots.get();
  if (std::exchange(workers_[worker].stale, false)) {
    for (const auto& [term, slot] : program_.shared_terms_and_slots)
      std::fill_n(slots + slot * stretch_, stretch_, shared_values_[term]);
  }
  for (std::int64_t done = 0; done < count; done += stretch_) {
    const int length = static_cast<int>(std::min<std::int64_t>(stretch_, count - done));
    const auto at = [&](Place place) {
      return place.in_array ? find(worker, place.index, first) + done : slots + place.index * stretch_;
    };
    for (const auto& [form, index, result, operands] : program_.instructions) {
      const Term& term = kernel_.terms[index];
      if (form != CpuInstruction::Form::kTerm || term.kind == Term::Kind::kOperation) {
        compute<Real>(form, term.operation, at(operands[0]), at(operands[1]), at(operands[2]), length, at(result));
      } else if (term.random()) {
        const auto step = static_cast<std::uint32_t>(shared_values_[term.operands[0]]);
        fill_with_random(term, {bindings_.seed, term.id, step}, bindings_.first_cell + first + done, length,
                         at(result));
      } else {
        fill_from_table(bindings_.tables[term.id], term.axis, bindings_.extent, first + done, length, at(result));
      }
    }
  }
}

template <class Real>
void CpuKernel<Real>::keep_in_cache(CpuBackend& backend, int array, std::int64_t count) {
  for (Worker& worker : workers_) worker.stand_ins.at(array) = backend.allocate<Real>(count);
}

template <class Real>
Real* CpuKernel<Real>::find(int worker, int array, std::int64_t first) const {
  Real* const stand_in = workers_[worker].stand_ins[array].get();
  return stand_in != nullptr ? stand_in : bindings_.arrays[array] + first;
}

template <class Real>
std::function<void()> prepare(CpuBackend& backend, const Kernel& kernel, const Bindings<Real>& bindings) {
  const std::int64_t cells = count_of(bindings.extent);
  const Workers workers(divide_up(cells, kCellsPerTask), cells * divide_up(std::ssize(kernel.terms), kTermsPerPass));
  return [=, prepared = std::make_shared<CpuKernel<Real>>(backend, kernel, bindings, workers.count())] {
    prepared->read_dials();
    workers.run([&](int worker, std::int64_t first, std::int64_t end) {
      prepared->run(worker, first * kCellsPerTask, std::min(end * kCellsPerTask, cells) - first * kCellsPerTask);
    });
  };
}

template class CpuKernel<float>;
template class CpuKernel<double>;
template std::function<void()> prepare(CpuBackend&, const Kernel&, const Bindings<float>&);
template std::function<void()> prepare(CpuBackend&, const Kernel&, const Bindings<double>&);

}  // namespace sim::pointwise
