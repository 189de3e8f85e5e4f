#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/unrolled.h"
#include "kernels/krylov/conjugate_gradients.h"

namespace sim::krylov {

constexpr int kMixed = 8;

template <class T>
using ByMixed = std::array<T, kMixed>;

/// The shares, which sum to 1, of the first `count` vectors whose mix is shortest, given their dot products by rows.
ByMixed<double> shortest_mix(std::span<const double> products, int count);

struct Products {
  ByMixed<double> with{};

  SIM_INLINE void merge(const Products& other) {
    unrolled<kMixed>([&](int index) { with[index] += other.with[index]; });
  }
};

/// The last few corrections of x, and where each led.
struct MixedVectors {
  int count;
  int newest;
  ByMixed<double*> corrections;
  ByMixed<double*> ends;
};

struct Remember {
  MixedVectors kept;
  const double* x;
  const double* correction;

  SIM_INLINE Products operator()(std::int64_t cell) const {
    Products products;
    const double change = correction[cell];
    const double end = x[cell] + change;
    unrolled<kMixed>([&](int index) {
      if (index >= kept.count) return;
      products.with[index] = change * (index == kept.newest ? change : kept.corrections[index][cell]);
    });
    unrolled<kMixed>([&](int index) {
      if (index != kept.newest) return;
      kept.corrections[index][cell] = change;
      kept.ends[index][cell] = end;
    });
    return products;
  }
};

struct Mix {
  MixedVectors kept;
  ByMixed<double> shares;
  double* x;

  SIM_INLINE void operator()(std::int64_t cell) const {
    const double newest = kept.ends[kept.newest][cell];
    double change = 0;
    unrolled<kMixed>([&](int index) {
      if (index < kept.count) change += shares[index] * (kept.ends[index][cell] - newest);
    });
    x[cell] = newest + change;
  }
};

/// Anderson's acceleration of x += correction(x): it goes to the mix of the last few ends whose corrections cancel
/// best. It holds 2 kMixed vectors, and borrows the back end.
template <class Backend>
class Anderson {
 public:
  Anderson(Backend& backend, std::int64_t size) : backend_(backend), size_(size) {
    for (int index = 0; index < kMixed; ++index) {
      kept_.corrections.at(index) = buffers_.emplace_back(backend.template allocate<double>(size)).get();
      kept_.ends.at(index) = buffers_.emplace_back(backend.template allocate<double>(size)).get();
    }
  }

  void restart() { kept_.count = 0; }

  // NOLINTNEXTLINE(readability-non-const-parameter): the back end writes through it
  void correct(double* x, const double* correction) {
    kept_.newest = kept_.count < kMixed ? kept_.count++ : (kept_.newest + 1) % kMixed;
    const Products products = backend_.reduce(size_, Remember{kept_, x, correction});
    for (int index = 0; index < kept_.count; ++index)
      products_[index * kMixed + kept_.newest] = products_[kept_.newest * kMixed + index] = products.with.at(index);
    backend_.for_each(size_, Mix{kept_, shortest_mix(products_, kept_.count), x});
  }

  void keep(Archive& archive, const KeepVector& keep_vector) {
    archive.keep("anderson.count", kept_.count);
    archive.keep("anderson.newest", kept_.newest);
    archive.keep("anderson.products", products_);
    for (int index = 0; index < kept_.count; ++index) {
      keep_vector("anderson.correction." + std::to_string(index), kept_.corrections.at(index));
      keep_vector("anderson.end." + std::to_string(index), kept_.ends.at(index));
    }
  }

 private:
  Backend& backend_;
  std::int64_t size_;
  std::vector<BufferOf<Backend, double>> buffers_;
  MixedVectors kept_{};
  std::vector<double> products_ = std::vector<double>(std::size_t{kMixed} * kMixed);
};

}  // namespace sim::krylov
