#include "kernels/mesh/source.h"

#include "kernels/core/digest.h"
#include "kernels/core/error.h"
#include "kernels/mesh/arrays.h"
#include "kernels/mesh/generators.h"
#include "kernels/solver/input_field.h"

namespace sim::mesh {
namespace {

void add_numbers(Hasher& hasher, auto... numbers) { (hasher.add_number(static_cast<double>(numbers)), ...); }

void hash_kind(const Arrays& arrays, Hasher& hasher) {
  hasher.add_word("arrays");
  for (const StoredArray& array : {arrays.points, arrays.cells, arrays.faces.value_or(StoredArray())}) {
    hasher.add_word(array.digest);
    hasher.add_word(format_shape(array.info.shape));
  }
  for (const GroupSize& group : arrays.groups) {
    hasher.add_word(group.name);
    hasher.add_number(group.faces);
  }
}

void hash_kind(const Box& box, Hasher& hasher) {
  hasher.add_word("box");
  add_numbers(hasher, box.dimensions, box.corners, box.distortion);
  if (box.distortion > 0) hasher.add_word(std::to_string(box.seed));
  for (int axis = 0; axis < box.dimensions; ++axis) {
    add_numbers(hasher, box.blocks.at(axis), box.origin.at(axis), box.length.at(axis));
    hash(InputField{"bend", "", box.bend.at(axis), box.seed}, hasher);
  }
}

void hash_kind(const Airfoil& airfoil, Hasher& hasher) {
  hasher.add_word("airfoil");
  add_numbers(hasher, airfoil.camber, airfoil.camber_at, airfoil.thickness, airfoil.around, airfoil.outward,
              airfoil.radius, airfoil.corners);
}

}  // namespace

// Points - edges + faces - cells is about 0, a face inside has two cells, and there are at most twice as many faces
// outside as points.
std::int64_t Outline::edges() const {
  if (dimensions == 2) return points + cells;
  return 2 * points + (most_corners == 4 ? 1 : 2) * cells;
}

Outline outline_of(const Source& source) {
  return std::visit([](const auto& kind) { return outline_of(kind); }, source.kind);
}

Mesh load(const Source& source, const ArrayOpener& open_array) {
  if (const auto* box = std::get_if<Box>(&source.kind)) return make_mesh(*box);
  if (const auto* airfoil = std::get_if<Airfoil>(&source.kind)) return make_mesh(*airfoil);
  return within(source.label, [&] { return read_arrays(std::get<Arrays>(source.kind), open_array); });
}

void hash(const Source& source, Hasher& hasher) {
  std::visit([&](const auto& kind) { hash_kind(kind, hasher); }, source.kind);
}

}  // namespace sim::mesh
