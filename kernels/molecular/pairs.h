#pragma once

// The physics of the loops over pairs. Both work with s = (σ/r)², so that no power of a unit can leave float32's range.

#include <array>
#include <cmath>

#include "kernels/edges/physics.h"
#include "kernels/molecular/potential.h"
#include "kernels/molecular/views.h"

namespace sim::molecular {

template <class Real>
struct Pairs {
  using Node = Vector<Real>;
  struct Edge {};

  Pairs(const Problem& problem, const Atomwise<Real>& placed)
      : atoms(placed),
        torus(problem.atoms.box),
        squared_sigma(static_cast<Real>(problem.potential.sigma * problem.potential.sigma)),
        squared_cutoff(static_cast<Real>(problem.potential.cutoff * problem.potential.cutoff)),
        force_shift(static_cast<Real>(shifts_of(problem.potential).force)) {}

  [[nodiscard]] SIM_INLINE Node node(int place) const {
#ifdef __CUDA_ARCH__
    return atoms.position[place];
#else
    // GCC gathers floats into a SIMD register only by an index of their own width.
    const auto* values = reinterpret_cast<const Real*>(atoms.position);
    const int first = 4 * place;
    return {values[first], values[first + 1], values[first + 2]};
#endif
  }

  [[nodiscard]] SIM_INLINE static Edge edge(int /*slot*/) { return {}; }

  /// s, or 0 beyond the cutoff and between an atom and itself.
  [[nodiscard]] SIM_INLINE Real closeness(Real squared_distance) const {
    const Real ratio = quotient(squared_sigma, squared_distance);
    return squared_distance < squared_cutoff && squared_distance > 0 ? ratio : 0;
  }

  Atomwise<Real> atoms;
  Torus<Real> torus;
  Real squared_sigma;
  Real squared_cutoff;
  Real force_shift;  ///< in units of 24 ε/σ

 private:
  SIM_INLINE static Real quotient(Real top, Real bottom) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<Real, float>) return __fdividef(top, bottom);  // to 2 units of the last place
#endif
    return top / bottom;
  }
};

/// The forces, and with them the kick that ends a step.
template <class Real, bool kForceShifted>
struct Forces : Pairs<Real> {
  using typename Pairs<Real>::Node;
  using typename Pairs<Real>::Edge;
  using Sums = std::array<Real, 3>;  ///< in units of 24 ε/σ²
  static constexpr const char* kName = "forces";
  static constexpr int kFinishBytes = 3 * sizeof(Node);

  Real unit;
  Real kick;  ///< half the step, over the mass
  int step;
  const Alarm* alarm;

  [[nodiscard]] SIM_INLINE edges::Shares<Sums> shares(const Node& first, const Node& second, Edge /*edge*/) const {
    const Node apart = this->torus.between(second, first);
    const Real s = this->closeness(apart.squared());
    const Real cubed = s * s * s;
    Real push = s * cubed * (2 * cubed - 1);
    if constexpr (kForceShifted) push -= this->force_shift * std::sqrt(s);
    const Node force = apart * push;
    return {{force.x, force.y, force.z}, {-force.x, -force.y, -force.z}};
  }

  SIM_INLINE void finish(int place, const Sums& sums) const {
    if (alarm->halt_step <= step) return;
    const Node force = this->atoms.force[place] = Node::of(sums) * unit;
    this->atoms.velocity[place] = this->atoms.velocity[place] + force * kick;
  }
};

/// For each of the input's rows, the sums over its pairs of u/ε and of -r u'(r)/ε.
template <class Real>
struct Energies : Pairs<Real> {
  using typename Pairs<Real>::Node;
  using typename Pairs<Real>::Edge;
  using Sums = std::array<Real, 2>;
  static constexpr const char* kName = "energies";
  static constexpr int kFinishBytes = sizeof(Sums) + sizeof(int);

  Real energy_shift;  ///< in units of ε
  Sums* by_row;

  [[nodiscard]] SIM_INLINE edges::Shares<Sums> shares(const Node& first, const Node& second, Edge /*edge*/) const {
    const Real squared_distance = this->torus.between(second, first).squared();
    const Real s = this->closeness(squared_distance);
    const Real cubed = s * s * s;
    const Real slope = 24 * this->force_shift * std::sqrt(squared_distance / this->squared_sigma);
    const Real within = s > 0 ? 1 : 0;
    const Sums both = {4 * cubed * (cubed - 1) + within * (slope - energy_shift),
                       24 * cubed * (2 * cubed - 1) - within * slope};
    return {both, both};
  }

  SIM_INLINE void finish(int place, const Sums& sums) const { by_row[this->atoms.row_at[place]] = sums; }
};

template <class Real>
constexpr edges::Footprint kFootprint = edges::kFootprintOf<Forces<Real, false>, Energies<Real>>;

}  // namespace sim::molecular
