#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "kernels/transport/cells.h"
#include "kernels/transport/matrix.h"

namespace sim::transport {

/// A number for each end of each slot. GATHER reads only the first, and then both are the same array.
template <class T>
using BothEnds = std::array<T*, 2>;

struct ProductLoop {
  static constexpr const char* kName = "transport product";
  static constexpr int kFinishBytes = 2 * sizeof(double) + sizeof(int);
  static constexpr int kGatheredEdgeBytes = sizeof(double);

  using Node = double;
  using Edge = std::array<double, 2>;
  using Sums = std::array<double, 1>;

  BothEnds<double> couplings;
  const double* diagonal;
  const double* from;
  double* to;

  [[nodiscard]] SIM_INLINE Node node(int place) const { return from[place]; }
  [[nodiscard]] SIM_INLINE Edge edge(int slot) const { return {couplings[0][slot], couplings[1][slot]}; }
  [[nodiscard]] SIM_INLINE static edges::Shares<Sums> shares(Node first, Node second, Edge edge) {
    return {{edge[0] * second}, {edge[1] * first}};
  }
  SIM_INLINE void finish(int place, Sums sums) const { to[place] = diagonal[place] * from[place] - sums[0]; }
};

/// One sweep of a triangular solve's recurrence, to = known + triangle * from, in all cells at once. After as many
/// sweeps as the triangle's longest chain of cells, it is the solve itself.
template <bool kFromKnown>
struct SweepLoop {
  static constexpr const char* kName = "transport sweep";
  static constexpr int kFinishBytes = (kFromKnown ? 1 : 2) * sizeof(double) + sizeof(int);
  static constexpr int kGatheredEdgeBytes = sizeof(float);

  using Node = double;
  using Edge = std::array<float, 2>;
  using Sums = std::array<double, 1>;

  BothEnds<float> factors;  ///< coupling over pivot; negative in the upper triangle
  float triangle;           ///< 1 for the lower, and -1 for the upper
  const double* known;
  const double* from;
  double* to;

  [[nodiscard]] SIM_INLINE Node node(int place) const { return from[place]; }
  [[nodiscard]] SIM_INLINE Edge edge(int slot) const { return {factors[0][slot], factors[1][slot]}; }
  [[nodiscard]] SIM_INLINE edges::Shares<Sums> shares(Node first, Node second, Edge edge) const {
    return {{greater(triangle * edge[0], 0.0F) * second}, {greater(triangle * edge[1], 0.0F) * first}};
  }
  SIM_INLINE void finish(int place, Sums sums) const { to[place] = known[place] + sums[0]; }
};

struct TabulateCouplings {
  const int* visit_at;
  const edges::Ends* pairs;
  const std::array<double, 2>* by_face;
  const double* inverse_pivots;  ///< by cell
  BothEnds<double> couplings;
  BothEnds<float> factors;

  SIM_INLINE void operator()(std::int64_t slot) const {
    const int face = visit_at[slot] / 2;
    for (int end = 1; end >= 0; --end) {  // the first last, in case both are one array
      const int row = (visit_at[slot] + end) % 2;
      couplings[end][slot] = by_face[face][row];
      factors[end][slot] = static_cast<float>((2 * row - 1) * by_face[face][row] * inverse_pivots[pairs[face][row]]);
    }
  }
};

struct DivideByPivots {
  static constexpr int kBytes = 3 * sizeof(double);

  const double* inverse_pivots;
  const double* from;
  double* to;

  SIM_INLINE void operator()(std::int64_t place) const { to[place] = inverse_pivots[place] * from[place]; }
};

/// A Matrix and its preconditioner on a device, as the methods of krylov/ use them. Borrows its arguments.
template <class Backend>
class System {
 public:
  System(const Problem& problem, const Domain& domain, Cells<Backend>& cells)
      : problem_(problem), domain_(domain), cells_(cells) {
    for (int end = 0; end < 2; ++end) {
      const int own = problem.reduction.strategy == edges::Strategy::kGather ? 0 : end;
      if (own == end) {
        couplings_.at(end) = backend().template allocate<double>(layout().slots + 1);
        factors_.at(end) = backend().template allocate<float>(layout().slots + 1);
      }
      coupling_views_.at(end) = couplings_.at(own).get();
      factor_views_.at(end) = factors_.at(own).get();
    }
  }

  void assemble(std::span<const double> flows, double rate) {
    const Timer timer("assemble");
    const Matrix matrix(domain_, flows, rate, problem_.preconditioner);
    cells_.upload(matrix.diagonal, diagonal_.get());
    cells_.upload(matrix.inverse_pivots, inverse_pivots_.get());
    backend().for_each(layout().slots,
                       TabulateCouplings{cells_.plan.visit_at.get(), to_device(backend(), domain_.volumes.pairs).get(),
                                         to_device(backend(), matrix.couplings).get(),
                                         cells_.in_order(inverse_pivots_.get()), coupling_views_, factor_views_});
    if (problem_.preconditioner == Preconditioner::kExactDilu) exact_.emplace(domain_, matrix, cells_.place_of);
  }

  [[nodiscard]] const double* diagonal() const { return diagonal_.get(); }

  // NOLINTNEXTLINE(readability-non-const-parameter): the back end writes through it
  void multiply(const double* from, double* to) {
    reduce(backend(), going(/*backwards=*/true), ProductLoop{coupling_views_, diagonal(), from, to});
  }

  /// The guess is valid until the next call.
  const double* precondition(const double* residual) {
    std::array buffers = {work_[0].get(), work_[1].get(), work_[2].get()};
    backend().for_each(cells_.count, DivideByPivots{inverse_pivots_.get(), residual, buffers[0]});
    if (exact_) {
      const Timer timer("triangular solves");
      exact_->apply(buffers[0]);
    }
    if (problem_.preconditioner != Preconditioner::kDilu) return buffers[0];
    bool backwards = false;
    for (const float triangle : {1.0F, -1.0F}) {
      for (int sweep = 0; sweep < problem_.sweeps; ++sweep) {
        const edges::Layout turned = going(backwards = !backwards);
        if (sweep == 0) {
          reduce(backend(), turned, SweepLoop<true>{factor_views_, triangle, buffers[0], buffers[0], buffers[2]});
        } else {
          reduce(backend(), turned, SweepLoop<false>{factor_views_, triangle, buffers[0], buffers[1], buffers[2]});
        }
        std::swap(buffers[1], buffers[2]);
      }
      std::swap(buffers[0], buffers[1]);
    }
    return buffers[0];
  }

 private:
  using Vector = typename Cells<Backend>::Vector;

  Backend& backend() { return cells_.backend; }
  [[nodiscard]] const edges::Layout& layout() const { return cells_.plan.layout; }

  [[nodiscard]] edges::Layout going(bool backwards) const {
    edges::Layout turned = layout();
    turned.backwards = backwards;
    return turned;
  }

  const Problem& problem_;
  const Domain& domain_;
  Cells<Backend>& cells_;
  Vector diagonal_ = cells_.new_vector();
  Vector inverse_pivots_ = cells_.new_vector();
  std::array<Vector, 3> work_ = {cells_.new_vector(), cells_.new_vector(), cells_.new_vector()};
  std::array<BufferOf<Backend, double>, 2> couplings_;
  std::array<BufferOf<Backend, float>, 2> factors_;
  BothEnds<double> coupling_views_{};
  BothEnds<float> factor_views_{};
  std::optional<TriangularSolves> exact_;
};

}  // namespace sim::transport
