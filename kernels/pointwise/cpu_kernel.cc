// Each term is computed for a stretch of cells at a time, in slots that stay in the first cache. That spreads the cost
// of interpreting, and makes each operation a SIMD loop.

#include <algorithm>
#include <bit>
#include <memory>

#include "kernels/device/cpu_backend.h"
#include "kernels/device/workers.h"
#include "kernels/formula/random.h"
#include "kernels/pointwise/cpu_program.h"
#include "kernels/pointwise/simd_math.h"

namespace sim::pointwise {
namespace {

constexpr int kSlotBytes = 24 << 10;                 // in all
constexpr std::ptrdiff_t kInstructionsPerPass = 16;  // that take as long as a pass of a transform
constexpr int kShortestStretch = 32;

template <class Real>
class CpuKernel {
 public:
  CpuKernel(CpuBackend& backend, Kernel kernel, const Bindings<Real>& bindings)
      : kernel_(std::move(kernel)),
        bindings_(bindings),
        memory_(backend.allocate<Real>(workers_.count() * thread_pitch())) {}

  void run() {
    for (std::size_t index = 0; const Term& term : kernel_.terms) shared_values_[index++] = shared_value(term);
    const std::int64_t cells = count_of(bindings_.extent);
    workers_.run([&](int worker, std::int64_t first_stretch, std::int64_t end_stretch) {
      Real* const slots = memory_.get() + worker * thread_pitch();
      for (const auto& [term, slot] : program_.shared_terms_and_slots) {
        std::fill_n(slots + slot * stretch_, stretch_, shared_values_[term]);
      }
      for (std::int64_t first = first_stretch * stretch_; first < end_stretch * stretch_; first += stretch_) {
        run_stretch(slots, first, static_cast<int>(std::min<std::int64_t>(stretch_, cells - first)));
      }
    });
  }

 private:
  static constexpr int kLongestStretch = 2048 / sizeof(Real);

  // With a gap, so that one thread's prefetching does not take the next one's slots.
  [[nodiscard]] std::int64_t thread_pitch() const { return std::int64_t{program_.slot_count} * stretch_ + 1024; }

  [[nodiscard]] double shared_value(const Term& term) const {
    if (term.kind == Term::Kind::kDial) return bindings_.dials[term.id];
    if (term.by_cell || term.kind != Term::Kind::kOperation) return term.value;
    const auto& [a, b, c] = term.operands;
    return formula::apply(term.operation, shared_values_[a], shared_values_[b], shared_values_[c]);
  }

  SIM_SIMD_CLONES void run_stretch(Real* slots, std::int64_t first, int count) const {
    using Form = CpuInstruction::Form;
    const auto at = [&](Place place) {
      return place.in_array ? bindings_.arrays[place.index] + first : slots + place.index * stretch_;
    };
    for (const CpuInstruction& instruction : program_.instructions) {
      Real* const result = at(instruction.result);
      const Real* const a = at(instruction.operands[0]);
      const Real* const b = at(instruction.operands[1]);
      const Real* const c = at(instruction.operands[2]);
      const auto compute = [&](auto function) {
#pragma omp simd
        for (int i = 0; i < count; ++i) result[i] = function(a[i], b[i], c[i]);
      };
      const Term& term = kernel_.terms[instruction.term];
      if (instruction.form == Form::kCopy) {
        compute([](Real value, Real, Real) { return value; });
      } else if (instruction.form == Form::kAddProduct) {
        compute([](Real sum, Real left, Real right) { return sum + left * right; });
      } else if (instruction.form == Form::kSubtractProduct) {
        compute([](Real sum, Real left, Real right) { return sum - left * right; });
      } else if (term.kind == Term::Kind::kOperation) {
        formula::with_function<Real>(term.operation, compute);
      } else {
        term.random() ? fill_with_random(term, first, count, result) : fill_from_table(term, first, count, result);
      }
    }
  }

  void fill_with_random(const Term& term, std::int64_t first, int count, Real* out) const {
    const auto step = static_cast<std::uint32_t>(shared_values_[term.operands[0]]);
    const formula::RandomStream stream{bindings_.seed, term.id, step};
    const std::int64_t cell = bindings_.first_cell + first;
    const bool normal = term.kind == Term::Kind::kNormal;
    for (int i = 0; i < count; ++i)
      out[i] = static_cast<Real>(normal ? stream.normal(cell + i) : stream.uniform(cell + i));
  }

  void fill_from_table(const Term& term, std::int64_t first, int count, Real* out) const {
    const Extent& extent = bindings_.extent;
    const Real* const table = bindings_.tables[term.id];
    std::int64_t row = first / extent[0];
    for (int x = static_cast<int>(first % extent[0]); count > 0; x = 0, ++row) {
      const int run = std::min(count, extent[0] - x);
      out = term.axis == 0 ? std::copy_n(table + x, run, out)
                           : std::fill_n(out, run, table[term.axis == 1 ? row % extent[1] : row / extent[1]]);
      count -= run;
    }
  }

  Kernel kernel_;
  Bindings<Real> bindings_;
  CpuProgram program_{kernel_};
  int stretch_ = std::clamp(static_cast<int>(std::bit_floor(kSlotBytes / sizeof(Real) / (program_.slot_count + 1))),
                            kShortestStretch, kLongestStretch);
  Workers workers_{divide_up<std::int64_t>(count_of(bindings_.extent), stretch_),
                   count_of(bindings_.extent) * divide_up(std::ssize(program_.instructions), kInstructionsPerPass)};
  CpuBackend::Buffer<Real> memory_;  // each thread's slots
  std::vector<double> shared_values_ = std::vector<double>(kernel_.terms.size());
};

}  // namespace

template <class Real>
std::function<void()> prepare(CpuBackend& backend, const Kernel& kernel, const Bindings<Real>& bindings) {
  return [prepared = std::make_shared<CpuKernel<Real>>(backend, kernel, bindings)] { prepared->run(); };
}

template std::function<void()> prepare(CpuBackend&, const Kernel&, const Bindings<float>&);
template std::function<void()> prepare(CpuBackend&, const Kernel&, const Bindings<double>&);

}  // namespace sim::pointwise
