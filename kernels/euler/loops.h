#pragma once

// The physics that the solver gives the engine of edge reductions.

#include <cstdint>

#include "kernels/edges/physics.h"
#include "kernels/euler/problem.h"
#include "kernels/euler/update.h"

namespace sim::euler {

/// JST's dissipation is a little stronger on the short faces of long cells, and weaker where points have many edges.
struct alignas(8) Scaling {
  float stretch;
  float sparseness;
};

/// By slot.
template <class G>
struct EdgeTables {
  std::array<typename G::Real*, G::kAxes> areas;
  Scaling* scalings;
  std::uint8_t* takers;  ///< bit 0 if the first end's Roughness counts this edge, and bit 1 for the second's

  [[nodiscard]] SIM_INLINE typename G::Vector area(int slot) const {
    typename G::Vector vector;
    unrolled<G::kAxes>([&](int axis) { vector[axis] = areas[axis][slot]; });
    return vector;
  }
};

template <class G>
struct alignas(2 * sizeof(typename G::Real)) Roughness {
  typename G::Conserved laplacian;  ///< undivided, of Gas::carried
  typename G::Real shock;           ///< the pressure's, over the sum of the pressures
};

/// The shares of an edge whose first `kOpposed` values leave one end and enter the other.
template <int kOpposed, class Sums>
SIM_INLINE edges::Shares<Sums> exchanged(const Sums& first) {
  Sums second = first;
  unrolled<kOpposed>([&](int index) { second[index] = -first[index]; });
  return {first, second};
}

template <class G>
struct MeasureRoughness {
  using Real = typename G::Real;
  static constexpr int kValues = G::kEquations + 1;
  struct alignas(2 * sizeof(Real)) Node {
    typename G::Conserved carried;
    Real pressure;
  };
  using Edge = std::uint8_t;
  using Sums = std::array<Real, kValues + 1>;
  static constexpr const char* kName = "roughness";
  static constexpr int kFinishBytes = sizeof(Roughness<G>);

  const std::uint8_t* takers;
  const typename G::State* states;
  Roughness<G>* roughness;

  [[nodiscard]] SIM_INLINE Node node(int place) const {
    const typename G::State state = states[place];
    return {G::carried(state), state.pressure};
  }

  [[nodiscard]] SIM_INLINE Edge edge(int slot) const { return takers[slot]; }

  [[nodiscard]] SIM_INLINE edges::Shares<Sums> shares(const Node& a, const Node& b, Edge taken) const {
    Sums sums;
    unrolled<G::kEquations>([&](int index) { sums[index] = b.carried[index] - a.carried[index]; });
    sums[kValues - 1] = b.pressure - a.pressure;
    sums[kValues] = b.pressure + a.pressure;
    const edges::Shares<Sums> both = exchanged<kValues>(sums);
    return {(taken & 1) != 0 ? both.first : Sums{}, (taken & 2) != 0 ? both.second : Sums{}};
  }

  SIM_INLINE void finish(int place, const Sums& sums) const {
    Roughness<G> result{{}, sums[kValues] > 0 ? std::abs(sums[kValues - 1]) / sums[kValues] : 0};
    unrolled<G::kEquations>([&](int index) { result.laplacian[index] = sums[index]; });
    roughness[place] = result;
  }
};

/// Jameson, Schmidt and Turkel, AIAA 81-1259, with second differences of the Laplacians as fourth differences.
template <class G>
struct JstStage {
  using Real = typename G::Real;
  static constexpr int kCount = G::kEquations;
  struct Node {
    typename G::State state;
    Roughness<G> roughness;
  };
  struct Edge {
    typename G::Vector area;
    Scaling scaling;
  };
  using Sums = std::array<Real, 2 * kCount + 1>;  ///< the central flux, the dissipative one, and the radius
  static constexpr const char* kName = "jst stage";
  static constexpr int kFinishBytes = Update<G>::kBytes + sizeof(typename G::Conserved);

  EdgeTables<G> tables;
  Update<G> update;
  const Roughness<G>* roughness;
  typename G::Conserved* dissipation;
  Real k2;
  Real k4;
  Real fresh;

  [[nodiscard]] SIM_INLINE Node node(int place) const { return {update.current[place], roughness[place]}; }
  [[nodiscard]] SIM_INLINE Edge edge(int slot) const { return {tables.area(slot), tables.scalings[slot]}; }

  [[nodiscard]] SIM_INLINE edges::Shares<Sums> shares(const Node& a, const Node& b, const Edge& edge) const {
    const typename G::State mean = mean_of<G>(a.state, b.state);
    const typename G::Conserved central = G::flux(mean, edge.area);
    const Real radius = G::radius(mean, edge.area);
    const Real sparseness = edge.scaling.sparseness;
    const Real second = k2 * sparseness * (a.roughness.shock + b.roughness.shock) / 2;
    const Real fourth = greater(k4 - second, Real(0)) * sparseness * sparseness / 4;
    const Real speed = radius * edge.scaling.stretch;
    const typename G::Conserved from = G::carried(a.state);
    const typename G::Conserved to = G::carried(b.state);
    Sums sums;
    unrolled<kCount>([&](int index) {
      sums[index] = central[index];
      sums[kCount + index] = multiply_add(speed * fourth, b.roughness.laplacian[index] - a.roughness.laplacian[index],
                                          speed * second * (from[index] - to[index]));
    });
    sums[2 * kCount] = radius;
    return exchanged<2 * kCount>(sums);
  }

  SIM_INLINE void finish(int place, const Sums& sums) const {
    typename G::Conserved blend = fresh < 1 ? dissipation[place] : typename G::Conserved{};
    typename G::Conserved outflow;
    unrolled<kCount>([&](int index) {
      blend[index] += fresh * (sums[kCount + index] - blend[index]);
      outflow[index] = sums[index] + blend[index];
    });
    dissipation[place] = blend;
    update(place, outflow, sums[2 * kCount]);
  }
};

/// A stage of JST that keeps the last one's dissipation.
template <class G>
struct CentralStage {
  using Node = typename G::State;
  using Edge = typename G::Vector;
  using Sums = typename G::Conserved;
  static constexpr const char* kName = "central stage";
  static constexpr int kFinishBytes = Update<G>::kBytes + sizeof(Sums);

  EdgeTables<G> tables;
  Update<G> update;
  const Sums* dissipation;

  [[nodiscard]] SIM_INLINE Node node(int place) const { return update.current[place]; }
  [[nodiscard]] SIM_INLINE Edge edge(int slot) const { return tables.area(slot); }

  [[nodiscard]] SIM_INLINE edges::Shares<Sums> shares(const Node& a, const Node& b, const Edge& area) const {
    return exchanged<G::kEquations>(G::flux(mean_of<G>(a, b), area));
  }

  SIM_INLINE void finish(int place, Sums sums) const {
    edges::add_to(sums, dissipation[place]);
    update(place, sums, 0);
  }
};

template <class G>
struct RoeStage {
  using Node = typename G::State;
  using Edge = typename G::Vector;
  using Sums = std::array<typename G::Real, G::kEquations + 1>;  ///< the flux, and the radius
  static constexpr const char* kName = "roe stage";
  static constexpr int kFinishBytes = Update<G>::kBytes;

  EdgeTables<G> tables;
  Update<G> update;

  [[nodiscard]] SIM_INLINE Node node(int place) const { return update.current[place]; }
  [[nodiscard]] SIM_INLINE Edge edge(int slot) const { return tables.area(slot); }

  [[nodiscard]] SIM_INLINE edges::Shares<Sums> shares(const Node& a, const Node& b, const Edge& area) const {
    const typename G::Conserved flux = roe_flux(update.gas, a, b, area);
    Sums sums;
    unrolled<G::kEquations>([&](int index) { sums[index] = flux[index]; });
    sums.back() = G::radius(mean_of<G>(a, b), area);
    return exchanged<G::kEquations>(sums);
  }

  SIM_INLINE void finish(int place, const Sums& sums) const {
    typename G::Conserved outflow;
    unrolled<G::kEquations>([&](int index) { outflow[index] = sums[index]; });
    update(place, outflow, sums.back());
  }
};

template <class G>
constexpr edges::Footprint footprint_of(Scheme scheme) {
  return scheme == Scheme::kRoe ? edges::kFootprintOf<RoeStage<G>>
                                : edges::kFootprintOf<MeasureRoughness<G>, JstStage<G>, CentralStage<G>>;
}

}  // namespace sim::euler
