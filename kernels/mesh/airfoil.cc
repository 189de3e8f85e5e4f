// A Karman-Trefftz map opens the trailing edge and turns the section into nearly a circle. Rings around that are mapped
// back, so the cells have nearly right angles.

#include <algorithm>
#include <complex>
#include <numbers>

#include "kernels/mesh/generators.h"

namespace sim::mesh {
namespace {

using Planar = std::complex<double>;
using std::numbers::pi;

// With the last coefficient that closes the trailing edge.
double half_thickness(const Airfoil& airfoil, double x) {
  return 5 * airfoil.thickness * (0.2969 * std::sqrt(x) + x * (-0.1260 + x * (-0.3516 + x * (0.2843 - 0.1036 * x))));
}

// The point of the camber line at x, moved across it by `offset`.
Planar beside_camber(const Airfoil& airfoil, double x, double offset) {
  const double reach = x < airfoil.camber_at ? airfoil.camber_at : 1 - airfoil.camber_at;
  const double along = (x - airfoil.camber_at) / reach;
  const Planar tangent(1, -2 * airfoil.camber * along / reach);
  return Planar(x, airfoil.camber * (1 - along * along)) + Planar(0, offset) * tangent / std::abs(tangent);
}

class KarmanTrefftz {
 public:
  explicit KarmanTrefftz(const Airfoil& airfoil)
      : nose_(beside_camber(airfoil, 0.55 * airfoil.thickness * airfoil.thickness, 0)),  // half the nose's radius
        power_(2 - 2 * std::atan(1.211 * airfoil.thickness) / pi) {}

  /// `upper` picks the branch, as the cut from nose to tail is not straight under a cambered section.
  [[nodiscard]] Planar to_circle(Planar z, bool upper) const {
    const Planar ratio = (z - 1.0) / (z - nose_);
    double angle = std::arg(ratio);
    if (std::abs(angle) > pi / 2 && (angle > 0) != upper) angle += upper ? 2 * pi : -2 * pi;
    const Planar root = std::polar(std::pow(std::abs(ratio), 1 / power_), angle / power_);
    return (1.0 + root) / (1.0 - root);
  }

  [[nodiscard]] Planar from_circle(Planar zeta) const {
    const Planar ratio = std::pow((zeta - 1.0) / (zeta + 1.0), power_);
    return (1.0 - ratio * nose_) / (1.0 - ratio);
  }

  /// The logarithm of the radius that maps to about so many chords.
  [[nodiscard]] double growth_to(double chords) const { return std::log(2 * power_ * chords / std::abs(1.0 - nose_)); }

 private:
  Planar nose_;
  double power_;
};

std::vector<Point> ring_points(const Airfoil& airfoil) {
  const KarmanTrefftz map(airfoil);
  const double growth = map.growth_to(airfoil.radius);
  const double first_slope = std::min(1.0, 2 * pi / airfoil.around * airfoil.outward / growth);  // for square cells
  std::vector<Point> points(outline_of(airfoil).points);
  for (int spoke = 0; spoke < airfoil.around; ++spoke) {
    const bool upper = 2 * spoke < airfoil.around;
    const double x = (1 + std::cos(2 * pi * spoke / airfoil.around)) / 2;
    const Planar skin = spoke == 0 ? 1 : beside_camber(airfoil, x, (upper ? 1 : -1) * half_thickness(airfoil, x));
    const Planar zeta = map.to_circle(skin, upper);
    for (int ring = 0; ring <= airfoil.outward; ++ring) {
      const double out = static_cast<double>(ring) / airfoil.outward;
      const double share = out * (first_slope + (1 - first_slope) * out);
      const Planar z = ring == 0 ? skin : map.from_circle(zeta * std::exp(share * (growth - std::log(std::abs(zeta)))));
      points[static_cast<std::size_t>(ring) * airfoil.around + spoke] = {z.real(), z.imag(), 0};
    }
  }
  return points;
}

}  // namespace

Outline outline_of(const Airfoil& airfoil) {
  const std::int64_t around = airfoil.around;
  return {2,
          around * airfoil.outward + around,
          around * airfoil.outward * (airfoil.corners == 3 ? 2 : 1),
          airfoil.corners,
          {"airfoil", "farfield"}};
}

Mesh make_mesh(const Airfoil& airfoil) {
  Mesh mesh{.dimensions = 2, .points = ring_points(airfoil), .groups = {{"airfoil"}, {"farfield"}}};
  const auto at = [&](int spoke, int ring) { return ring * airfoil.around + spoke % airfoil.around; };
  for (int ring = 0; ring < airfoil.outward; ++ring) {
    for (int spoke = 0; spoke < airfoil.around; ++spoke) {
      std::array block = {at(spoke, ring), at(spoke, ring + 1), at(spoke + 1, ring + 1), at(spoke + 1, ring)};
      if (airfoil.corners == 4) {
        mesh.cells.add(block);
        continue;
      }
      if (2 * spoke >= airfoil.around) std::ranges::rotate(block, block.begin() + 1);  // to mirror the top's diagonals
      mesh.cells.add(std::array{block[0], block[1], block[2]});
      mesh.cells.add(std::array{block[0], block[2], block[3]});
    }
  }
  for (int spoke = 0; spoke < airfoil.around; ++spoke) {
    mesh.groups[0].faces.add(std::array{at(spoke + 1, 0), at(spoke, 0)});
    mesh.groups[1].faces.add(std::array{at(spoke, airfoil.outward), at(spoke + 1, airfoil.outward)});
  }
  return mesh;
}

}  // namespace sim::mesh
