#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/unrolled.h"
#include "kernels/device/fill_and_copy.h"
#include "kernels/device/tabulate.h"
#include "kernels/krylov/vectors.h"
#include "kernels/solver/archive.h"

namespace sim::krylov {

constexpr int kSubspace = 8;

template <class T>
using ByDirection = std::array<T, kSubspace>;

/// Solves the first `count` rows and columns of a matrix that is stored by rows. Nothing if they are singular.
std::optional<ByDirection<double>> solve_small(std::span<const double> matrix, ByDirection<double> right, int count);

struct Products {
  ByDirection<double> with{};

  SIM_INLINE void merge(const Products& other) {
    unrolled<kSubspace>([&](int index) { with[index] += other.with[index]; });
  }
};

struct DotWithEach {
  int count;
  ByDirection<double*> each;
  const double* vector;

  SIM_INLINE Products operator()(std::int64_t cell) const {
    Products products;
    unrolled<kSubspace>(
        [&](int index) { products.with[index] = index < count ? vector[cell] * each[index][cell] : 0; });
    return products;
  }
};

struct AddEach {
  int count;
  ByDirection<double*> each;
  ByDirection<double> lengths;
  double* x;

  SIM_INLINE void operator()(std::int64_t cell) const {
    double change = 0;
    unrolled<kSubspace>([&](int index) { change += index < count ? lengths[index] * each[index][cell] : 0; });
    x[cell] += change;
  }
};

/// to = first + factor * second
struct Combine {
  static constexpr int kBytes = 3 * sizeof(double);

  const double* first;
  double factor;
  const double* second;
  double* to;

  SIM_INLINE void operator()(std::int64_t cell) const { to[cell] = first[cell] + factor * second[cell]; }
};

/// Speeds up rough corrections of x, for equations that need be neither symmetric nor linear. It moves x along the last
/// few so that the residual becomes orthogonal to them all, as far as secants tell. Unlike a least residual, that keeps
/// a smooth correction which leaves a rough residual. It holds 2 kSubspace vectors, and borrows the back end.
template <class Backend>
class Subspace {
 public:
  Subspace(Backend& backend, std::int64_t size) : backend_(backend), size_(size) {
    for (int index = 0; index < kSubspace; ++index) {
      directions_.at(index) = buffers_.emplace_back(backend.template allocate<double>(size)).get();
      images_.at(index) = buffers_.emplace_back(backend.template allocate<double>(size)).get();
    }
  }

  void restart() { count_ = 0; }

  /// `residual` is that of x, and `find_residual(at, to)` must queue that of another. It overwrites the correction.
  template <class FindResidual>
  // NOLINTNEXTLINE(readability-non-const-parameter): the back end writes through them
  void correct(double* x, const double* residual, double* correction, const FindResidual& find_residual) {
    newest_ = count_ < kSubspace ? count_++ : (newest_ + 1) % kSubspace;
    double* direction = directions_.at(newest_);
    double* image = images_.at(newest_);
    backend_.for_each(size_, Copy<double>{correction, direction});
    backend_.for_each(size_, Combine{x, kTrial, direction, correction});
    find_residual(correction, image);
    backend_.for_each(size_, Combine{residual, -1, image, image});

    const ByDirection<double> column = dots(directions_, image);
    const ByDirection<double> row = dots(images_, direction);
    for (int index = 0; index < count_; ++index) {
      products_[index * kSubspace + newest_] = column.at(index) / kTrial;
      products_[newest_ * kSubspace + index] = row.at(index) / kTrial;
    }
    const auto lengths =
        row.at(newest_) > 0 ? solve_small(products_, dots(directions_, residual), count_) : std::nullopt;
    if (lengths) return backend_.for_each(size_, AddEach{count_, directions_, *lengths, x});
    backend_.for_each(size_, Copy<double>{correction, x});
    restart();
  }

  void keep(Archive& archive, const KeepVector& keep_vector) {
    archive.keep("subspace.count", count_);
    archive.keep("subspace.newest", newest_);
    archive.keep("subspace.products", products_);
    for (int index = 0; index < count_; ++index) {
      keep_vector("subspace.direction." + std::to_string(index), directions_.at(index));
      keep_vector("subspace.image." + std::to_string(index), images_.at(index));
    }
  }

 private:
  // The share of a correction over which its secant is taken. It is also safe to go that far unaided.
  static constexpr double kTrial = 0.6;

  ByDirection<double> dots(const ByDirection<double*>& each, const double* vector) {
    return backend_.reduce(size_, DotWithEach{count_, each, vector}).with;
  }

  Backend& backend_;
  std::int64_t size_;
  std::vector<BufferOf<Backend, double>> buffers_;
  ByDirection<double*> directions_{};
  ByDirection<double*> images_{};  // what a trial along each took from the residual
  std::vector<double> products_ = std::vector<double>(std::size_t{kSubspace} * kSubspace);
  int count_ = 0;
  int newest_ = 0;
};

}  // namespace sim::krylov
