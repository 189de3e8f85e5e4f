#pragma once

// The velocity whose divergence is the source, and its divergence-free part u - a grad phi. Both live on the faces.
// The given velocity does not pass insulators, or walls without a value.

#include <vector>

#include "kernels/device/tabulate.h"
#include "kernels/field/faces.h"
#include "kernels/poisson/problem.h"
#include "kernels/poisson/walls.h"
#include "kernels/solver/load_input.h"

namespace sim::poisson {

/// One component.
struct Component {
  int axis;
  std::array<SideView, 2> ends;
  const double* given;
  bool on_faces;

  [[nodiscard]] SIM_INLINE const elliptic::Medium& medium() const { return ends[0].medium; }

  [[nodiscard]] SIM_INLINE Extent faces() const {
    Extent extent = medium().grid.cells;
    ++extent[axis];
    return extent;
  }

  [[nodiscard]] SIM_INLINE std::array<int, 3> after(std::array<int, 3> at) const {
    ++at[axis];
    return at;
  }

  [[nodiscard]] SIM_INLINE double given_on(std::array<int, 3> face) const {
    const Grid& grid = medium().grid;
    if (!on_faces) return value_on_face(grid, axis, given, face);
    if (grid.periodic[axis]) face[axis] %= grid.cells[axis];
    return given[index_in(faces(), face[0], face[1], face[2])];
  }

  /// With a null phi, what the projection starts from.
  [[nodiscard]] SIM_INLINE double projected_on(const std::array<int, 3>& face, const double* phi) const {
    const Grid& grid = medium().grid;
    std::array<int, 3> at = face;
    const bool is_last = face[axis] == grid.cells[axis];
    if (is_last) at[axis] = grid.periodic[axis] ? 0 : face[axis] - 1;
    const std::int64_t cell = index_in(grid.cells, at[0], at[1], at[2]);
    if (medium().conductivity[cell] == 0) return 0;
    if (!grid.periodic[axis] && (is_last || face[axis] == 0)) {
      const SideView& end = ends[is_last ? 1 : 0];
      if (end.periodic || end.layer != at[axis]) return 0;  // a false wall, in the halo
      const double outwards = phi != nullptr ? end.inflow(at, phi) : 0;
      return (medium().fixed[end.side] ? given_on(face) : 0) - (is_last ? outwards : -outwards);
    }
    const std::int64_t before = medium().neighbour(at, axis, -1);
    if (medium().conductivity[before] == 0) return 0;
    const double rise = phi != nullptr ? phi[cell] - phi[before] : 0;
    return given_on(face) - medium().between(axis, cell, before) * grid.spacing[axis] * rise;
  }
};

/// Over the cells: b -= du/dx.
struct SubtractDerivative {
  Component u;
  double* b;

  SIM_INLINE void operator()(int x, int y, int z) const {
    const Grid& grid = u.medium().grid;
    b[index_in(grid.cells, x, y, z)] -=
        (u.projected_on(u.after({x, y, z}), nullptr) - u.projected_on({x, y, z}, nullptr)) / grid.spacing[u.axis];
  }
};

/// Over the faces.
struct ProjectFaces {
  Component u;
  const double* phi;
  double* out;

  SIM_INLINE void operator()(int x, int y, int z) const {
    out[index_in(u.faces(), x, y, z)] = u.projected_on({x, y, z}, phi);
  }
};

/// Over the cells. A velocity that is given there changes as its faces do, so it is not smoothed on the way.
struct ProjectCentres {
  Component u;
  const double* faces;
  double* out;

  SIM_INLINE void operator()(int x, int y, int z) const {
    const std::int64_t cell = index_in(u.medium().grid.cells, x, y, z);
    const std::array<int, 3> next = u.after({x, y, z});
    const double mean =
        (faces[index_in(u.faces(), x, y, z)] + faces[index_in(u.faces(), next[0], next[1], next[2])]) / 2;
    const bool has_detail = !u.on_faces && u.medium().conductivity[cell] > 0;
    out[cell] = has_detail ? mean + (u.given[cell] - (u.given_on({x, y, z}) + u.given_on(next)) / 2) : mean;
  }
};

/// One component with its memory. It borrows the back end.
template <class Backend>
class Projection {
 public:
  Projection(Backend& backend, const InputField& input, const Subdomain& domain, const std::array<SideView, 2>& ends,
             const ArrayOpener& open_array)
      : backend_(backend), u_{ends[0].side / 2, ends, nullptr, is_on_faces(input, domain.whole())} {
    const Subdomain given_on = u_.on_faces ? domain.on(face_grid(domain.whole(), u_.axis)) : domain;
    given_ = backend.template allocate<double>(given_on.count());
    load_input(backend, input, given_on, open_array, given_.get());
    u_.given = given_.get();
  }

  void subtract_derivative(double* b) { backend_.for_each(u_.medium().grid.cells, SubtractDerivative{u_, b}); }

  /// Computes faces() and centres().
  void project(const double* phi) {
    backend_.for_each(u_.faces(), ProjectFaces{u_, phi, faces_.get()});
    backend_.for_each(u_.medium().grid.cells, ProjectCentres{u_, faces_.get(), centres_.get()});
  }

  [[nodiscard]] const double* faces() const { return faces_.get(); }
  [[nodiscard]] const double* centres() const { return centres_.get(); }

 private:
  Backend& backend_;
  Component u_;
  BufferOf<Backend, double> given_;
  BufferOf<Backend, double> faces_ = backend_.template allocate<double>(count_of(u_.faces()));
  BufferOf<Backend, double> centres_ = backend_.template allocate<double>(u_.medium().grid.cell_count());
};

}  // namespace sim::poisson
