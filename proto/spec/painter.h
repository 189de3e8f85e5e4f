#pragma once

#include <array>
#include <optional>
#include <string>

#include "kernels/field/picture.h"
#include "kernels/mesh/mesh.h"
#include "kernels/molecular/problem.h"
#include "sim/v1/problem.pb.h"

namespace sim::spec {

/// Draws a problem's fields on its grid, its mesh or its atoms. Borrows the problem.
class Painter {
 public:
  /// Loads any mesh. `spacing` stands in for a grid's own, for fields that are slices of it.
  Painter(const v1::Problem& problem, const ArrayOpener& open_array,
          const std::optional<std::array<double, 3>>& spacing = {});

  [[nodiscard]] const std::optional<mesh::Mesh>& mesh() const { return mesh_; }

  /// None on a 3D mesh, and for atoms unless `fields` has their positions.
  [[nodiscard]] std::optional<Picture> draw(const std::string& name, const FieldSet& fields,
                                            int most_side = kMaxPictureSide) const;

 private:
  const v1::Problem& problem_;
  std::array<double, 3> spacing_{1, 1, 1};
  std::optional<mesh::Mesh> mesh_;
  std::optional<molecular::Problem> atoms_;
};

}  // namespace sim::spec
