#pragma once

// A mesh as a problem gives it.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "kernels/field/array.h"
#include "kernels/formula/formula.h"
#include "kernels/mesh/mesh.h"

namespace sim {
class Hasher;
}

namespace sim::mesh {

struct GroupSize {
  std::string name;
  int faces = 0;
};

/// The fields of these three are those of sim.v1.Mesh's.
struct Arrays {
  StoredArray points;
  StoredArray cells;
  std::optional<StoredArray> faces{};
  std::vector<GroupSize> groups{};
};

struct Box {
  int dimensions = 0;
  std::array<int, 3> blocks{};  ///< 0 along z in 2D
  Point origin{};
  Point length{1, 1, 1};
  int corners = 0;  ///< of each cell
  double distortion = 0;
  std::array<formula::Formula, 3> bend{formula::Formula::named("x"), formula::Formula::named("y"),
                                       formula::Formula::named("z")};
  std::uint64_t seed = 0;
};

struct Airfoil {
  double camber = 0;  ///< these three are in chords
  double camber_at = 0;
  double thickness = 0;
  int around = 192;
  int outward = 64;
  double radius = 25;
  int corners = 4;
};

struct Source {
  std::string label = "mesh";  ///< for messages; with the file, if there is one
  std::variant<Arrays, Box, Airfoil> kind;
};

/// What is known of a mesh without making it.
struct Outline {
  int dimensions = 0;
  std::int64_t points = 0;
  std::int64_t cells = 0;
  int most_corners = 0;
  std::vector<std::string> groups{};

  /// By Euler's formula: a little too many, unless the mesh is mostly holes or loose pieces.
  [[nodiscard]] std::int64_t edges() const;
};

Outline outline_of(const Source& source);

/// Makes or reads it. Only find_boundary() checks that it is sound.
Mesh load(const Source& source, const ArrayOpener& open_array);

/// The arrays `points`, `cells` and, if it has any, `faces`. They borrow the mesh.
FieldSet arrays_of(const Mesh& mesh);

/// For reference keys.
void hash(const Source& source, Hasher& hasher);

}  // namespace sim::mesh
