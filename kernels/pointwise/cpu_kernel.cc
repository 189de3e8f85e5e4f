// Each term is computed for a stretch of cells at a time, in slots that stay in the first cache. That spreads the cost
// of interpreting, and makes each operation a SIMD loop.

#include <omp.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <memory>

#include "kernels/device/cpu_backend.h"
#include "kernels/device/flush_denormals.h"
#include "kernels/formula/random.h"
#include "kernels/pointwise/kernel.h"
#include "kernels/pointwise/simd_math.h"

namespace sim::pointwise {
namespace {

constexpr int kSlotBytes = 24 << 10;  // in all
constexpr int kShortestStretch = 32;
constexpr int kLongestStretch = 512;
constexpr std::int64_t kWorkWorthThreads = 1 << 16;  // cells times terms
constexpr int kNoSlot = -1;

// The slot of each term. Arrays are read where they lie; a term that is the same in all cells fills a slot for good.
struct Slots {
  explicit Slots(const Kernel& kernel) : of_term(kernel.terms.size(), kNoSlot) {
    const int end = static_cast<int>(kernel.terms.size());
    std::vector<int> last_use(end, -1);
    for (int index = 0; index < end; ++index) {
      const Term& term = kernel.terms[index];
      if (!term.by_cell || term.random()) continue;
      for (const int child : term.children()) last_use[child] = index;
    }
    for (const Kernel::Store& store : kernel.stores) last_use[store.term] = end;

    std::vector<int> unused;
    for (int index = 0; index < end; ++index) {
      const Term& term = kernel.terms[index];
      // An array that is stored as it is may be overwritten first, so it is copied.
      if (last_use[index] < 0 || (term.kind == Term::Kind::kArray && last_use[index] < end)) continue;
      for (const int child : term.children()) {
        if (last_use[child] != index || !kernel.terms[child].by_cell || of_term[child] == kNoSlot) continue;
        unused.push_back(of_term[child]);
        last_use[child] = end;  // in case it is an operand twice
      }
      if (!term.by_cell || unused.empty()) unused.push_back(count++);
      of_term[index] = unused.back();
      unused.pop_back();
    }
  }

  std::vector<int> of_term;
  int count = 0;
};

template <class Real>
class CpuKernel {
 public:
  CpuKernel(CpuBackend& backend, Kernel kernel, const Bindings<Real>& bindings)
      : kernel_(std::move(kernel)),
        bindings_(bindings),
        memory_(backend.allocate<Real>(std::int64_t{threads_} * slots_.count * stretch_)) {
    for (int index = 0; index < std::ssize(kernel_.terms); ++index) {
      const Term& term = kernel_.terms[index];
      if (!term.by_cell) {
        shared_terms_.push_back(index);
      } else if (slots_.of_term[index] != kNoSlot) {
        cell_terms_.push_back(index);
      }
    }
  }

  void run() {
    for (const int index : shared_terms_) shared_values_[index] = shared_value(kernel_.terms[index]);
    const std::int64_t cells = count_of(bindings_.extent);
#pragma omp parallel num_threads(threads_) if (cells * std::ssize(kernel_.terms) > kWorkWorthThreads)
    {
      const FlushDenormals flush;
      Real* const own = memory_.get() + std::int64_t{omp_get_thread_num()} * slots_.count * stretch_;
      for (const int index : shared_terms_) {
        if (slots_.of_term[index] != kNoSlot) std::fill_n(slot(own, index), stretch_, shared_values_[index]);
      }
#pragma omp for schedule(static) nowait
      for (std::int64_t first = 0; first < cells; first += stretch_) {
        run_stretch(own, first, static_cast<int>(std::min<std::int64_t>(stretch_, cells - first)));
      }
    }
  }

 private:
  [[nodiscard]] double shared_value(const Term& term) const {
    if (term.kind == Term::Kind::kDial) return bindings_.dials[term.id];
    if (term.kind != Term::Kind::kOperation) return term.value;
    const auto& [a, b, c] = term.operands;
    return formula::apply(term.operation, shared_values_[a], shared_values_[b], shared_values_[c]);
  }

  Real* slot(Real* own, int index) const { return own + slots_.of_term[index] * stretch_; }

  const Real* values_of(Real* own, int index, std::int64_t first) const {
    return slots_.of_term[index] == kNoSlot ? bindings_.arrays[kernel_.terms[index].id] + first : slot(own, index);
  }

  SIM_SIMD_CLONES void run_stretch(Real* own, std::int64_t first, int count) const {
    for (const int index : cell_terms_) {
      const Term& term = kernel_.terms[index];
      Real* const result = slot(own, index);
      if (term.kind != Term::Kind::kOperation) {
        fill_leaf(term, first, count, result);
        continue;
      }
      const std::span<const int> children = term.children();
      const Real* const a = values_of(own, children.front(), first);
      const Real* const b = values_of(own, children[children.size() / 2], first);
      const Real* const c = values_of(own, children.back(), first);
      formula::with_function<Real>(term.operation, [&](auto function) {
#pragma omp simd
        for (int i = 0; i < count; ++i) result[i] = function(a[i], b[i], c[i]);
      });
    }
    for (const auto& [array, term] : kernel_.stores)
      std::copy_n(slot(own, term), count, bindings_.arrays[array] + first);
  }

  void fill_leaf(const Term& term, std::int64_t first, int count, Real* out) const {
    if (term.kind == Term::Kind::kArray) {
      std::copy_n(bindings_.arrays[term.id] + first, count, out);
    } else if (term.kind == Term::Kind::kTable) {
      fill_from_table(term, first, count, out);
    } else {
      const auto step = static_cast<std::uint32_t>(shared_values_[term.operands[0]]);
      const formula::RandomStream stream{bindings_.seed, term.id, step};
      const std::int64_t cell = bindings_.first_cell + first;
      const bool normal = term.kind == Term::Kind::kNormal;
      for (int i = 0; i < count; ++i)
        out[i] = static_cast<Real>(normal ? stream.normal(cell + i) : stream.uniform(cell + i));
    }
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
  Slots slots_{kernel_};
  int stretch_ = std::clamp(static_cast<int>(std::bit_floor(kSlotBytes / sizeof(Real) / std::max(slots_.count, 1))),
                            kShortestStretch, kLongestStretch);
  int threads_ = omp_get_max_threads();
  CpuBackend::Buffer<Real> memory_;  // each thread's slots
  std::vector<int> shared_terms_;
  std::vector<int> cell_terms_;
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
