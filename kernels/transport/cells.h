#pragma once

#include <span>
#include <string>
#include <vector>

#include "kernels/edges/plan.h"
#include "kernels/transport/fluxes.h"

namespace sim::transport {

/// Moves values from the user's numbering to places, or back.
struct Renumber {
  static constexpr int kBytes = 2 * sizeof(double) + sizeof(int);

  const int* cell_at;
  bool to_places;
  const double* from;
  double* to;

  SIM_INLINE void operator()(std::int64_t place) const {
    const std::int64_t cell = cell_at[place];
    to[to_places ? place : cell] = from[to_places ? cell : place];
  }
};

/// A mesh's cells as the nodes of the edge engine on one device, with their faces as its edges.
template <class Backend>
class Cells {
 public:
  using Vector = BufferOf<Backend, double>;

  Cells(const Problem& problem, const Domain& domain)
      : count(domain.cells()),
        plan(make_plan(backend,
                       {count, static_cast<int>(domain.faces.size()), to_device(backend, domain.volumes.pairs).get(),
                        domain.volumes.centroids},
                       settings_for(problem.reduction), kFootprint, Precision::kFloat64)),
        place_of(count) {
    for (int place = 0; const int cell : to_host(backend, plan.node_at.get(), count)) place_of[cell] = place++;
  }

  [[nodiscard]] Vector new_vector() { return backend.template allocate<double>(count); }

  // NOLINTNEXTLINE(readability-non-const-parameter): the back end writes through it
  void upload(std::span<const double> by_cell, double* by_place) {
    backend.upload(by_cell, in_order_.get());
    backend.for_each(count, Renumber{plan.node_at.get(), true, in_order_.get(), by_place});
  }

  /// In the user's numbering, and valid until the next call of any of these.
  const double* in_order(const double* by_place) {
    backend.for_each(count, Renumber{plan.node_at.get(), false, by_place, in_order_.get()});
    return in_order_.get();
  }

  void keep(Archive& archive, const std::string& name, double* by_place) {
    const Shape shape = {count};
    if (archive.restoring()) {
      archive.keep(name, backend, in_order_.get(), shape);
      backend.for_each(count, Renumber{plan.node_at.get(), true, in_order_.get(), by_place});
    } else {
      archive.keep(name, std::make_unique<HostArray<double>>(shape, to_host(backend, in_order(by_place), count)));
    }
  }

  Backend backend;
  int count;
  edges::Plan<Backend> plan;
  std::vector<int> place_of;  ///< by cell

 private:
  // The loops of an iteration are so light that a large GPU gains from two nodes a thread.
  [[nodiscard]] edges::Settings settings_for(edges::Settings settings) const {
    constexpr int kCellsAPart = 512;
    const bool gathers = std::is_same_v<Backend, CudaBackend> && settings.strategy == edges::Strategy::kGather;
    if (gathers && !settings.parts && count > 1000 * kCellsAPart) settings.parts = divide_up(count, kCellsAPart);
    return settings;
  }

  Vector in_order_ = new_vector();
};

}  // namespace sim::transport
