#include "kernels/mesh/topology.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <tuple>

#include "kernels/core/fail.h"
#include "kernels/core/pulse.h"
#include "kernels/core/text.h"
#include "kernels/mesh/cell.h"
#include "kernels/mesh/vectors.h"

namespace sim::mesh {
namespace {

std::string element_name(const std::vector<std::int64_t>& numbers, int index) {
  return fmt::format("element {}", numbers.empty() ? index : numbers[index]);
}

// What is wrong with them, or null.
const char* fault_of_corners(const Mesh& mesh, Corners corners) {
  for (const int corner : corners) {
    if (corner < 0 || corner >= std::ssize(mesh.points)) return "has a corner that is not among the points";
    if (std::ranges::count(corners, corner) > 1) return "is degenerate: it has the same point twice";
  }
  return nullptr;
}

// A quadrilateral may have a dent, which can put its centre outside it.
bool is_tangled(const Mesh& mesh, const Cell& cell) {
  int wrong = 0;
  for (int index = 0; index < cell.face_count(); ++index) {
    if (mesh.dimensions == 3 && cell.volume_under(index) <= 0) return true;
    if (mesh.dimensions == 3) continue;
    const Point turn =
        cross(area_of(mesh, cell.face(index)), area_of(mesh, cell.face((index + 1) % cell.face_count())));
    wrong += static_cast<int>(turn[2] < 0);
  }
  return wrong > 1;
}

const char* fault_of_geometry(const Mesh& mesh, const Cell& cell) {
  double reach = 0;
  double surface = 0;
  for (const int corner : cell.corners()) {
    reach = std::max(reach, length(mesh.points[corner]));
    const auto same_place = [&](int other) { return mesh.points[other] == mesh.points[corner]; };
    if (std::ranges::count_if(cell.corners(), same_place) > 1) return "is degenerate: two of its corners coincide";
  }
  for (int index = 0; index < cell.face_count(); ++index) surface += length(area_of(mesh, cell.face(index)));
  if (!(cell.volume() > 4 * std::numeric_limits<double>::epsilon() * reach * surface))
    return mesh.dimensions == 2 ? "is degenerate: it has no area" : "is degenerate: it has no volume";
  return is_tangled(mesh, cell) ? "is tangled: its sides cross, or its corners are out of order" : nullptr;
}

void check_points(const Mesh& mesh) {
  constexpr double kLargest = 1e30;  // whose cube is far from overflowing
  for (std::size_t index = 0; index < mesh.points.size(); ++index) {
    if (!(length(mesh.points[index]) <= kLargest)) {
      refuse("point {} is at {}; coordinates must be finite, and within {:g}", index,
             format_point(mesh.points[index], mesh.dimensions), kLargest);
    }
  }
}

void check_cell(const Mesh& mesh, int index) {
  const Corners corners = mesh.cells[index];
  if (shape_of(mesh.dimensions, corners.size()) == nullptr) {
    refuse("{} has {} corners, and no cell in {}D does", element_name(mesh.cell_numbers, index), corners.size(),
           mesh.dimensions);
  }
  if (const char* fault = fault_of_corners(mesh, corners))
    refuse("{} {}", element_name(mesh.cell_numbers, index), fault);
  const Cell cell(mesh, index);
  if (const char* fault = fault_of_geometry(mesh, cell)) {
    refuse("{}, a {} at {}, {}", element_name(mesh.cell_numbers, index), cell.shape().name,
           format_point(cell.centre(), mesh.dimensions), fault);
  }
}

// A face, the same from both sides but for `reversed`.
struct FaceKey {
  int least;
  std::array<int, 3> others;
  bool reversed;
};

FaceKey key_of(Corners corners) {
  const int count = static_cast<int>(corners.size());
  const int first = static_cast<int>(std::ranges::min_element(corners) - corners.begin());
  FaceKey key{corners[first], {-1, -1, -1}, false};
  for (int place = 1; place < count; ++place) key.others[place - 1] = corners[(first + place) % count];
  key.reversed = count == 2 ? first == 1 : key.others[0] > key.others[count - 2];
  if (key.reversed) std::reverse(key.others.begin(), key.others.begin() + count - 1);
  return key;
}

// Every face of every cell, filed under its least corner.
class FaceIndex {
 public:
  explicit FaceIndex(const Mesh& mesh) : mesh_(mesh), starts_(mesh.points.size() + 2) {
    for_each_face([&](const FaceKey& key, CellFace /*owner*/) { ++starts_[key.least + 2]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    entries_.resize(starts_.back());
    for_each_face([&](const FaceKey& key, CellFace owner) {
      entries_[starts_[key.least + 1]++] = {key.others, owner.cell, static_cast<std::int8_t>(owner.face), key.reversed};
    });
    for (std::size_t point = 0; point < mesh.points.size(); ++point) match(point);
  }

  [[nodiscard]] std::vector<CellFace> take_boundary() { return std::move(boundary_); }

  [[nodiscard]] std::vector<InnerFace> inner_faces() const {
    std::vector<InnerFace> faces;
    faces.reserve(entries_.size() / 2);
    for (std::size_t place = 0; place < entries_.size(); ++place) {
      if (entries_[place].on_boundary != Boundary::kInside) continue;
      const auto [low, high] = std::ranges::minmax(entries_[place], entries_[place + 1], {}, &Entry::cell);
      faces.push_back({{low.cell, low.face}, high.cell});
      ++place;
    }
    return faces;
  }

  /// As Boundary::of_groups has it, if a cell has this face.
  [[nodiscard]] std::optional<int> find(Corners corners) const {
    const FaceKey key = key_of(corners);
    const auto filed = std::span(entries_).subspan(starts_[key.least], starts_[key.least + 1] - starts_[key.least]);
    const auto entry = std::ranges::lower_bound(filed, key.others, {}, &Entry::others);
    if (entry == filed.end() || entry->others != key.others) return std::nullopt;
    return entry->on_boundary;
  }

 private:
  struct Entry {
    std::array<int, 3> others;
    int cell;
    std::int8_t face;
    bool reversed;
    int on_boundary = Boundary::kInside;
  };

  template <class Visit>
  void for_each_face(const Visit& visit) const {
    for (int index = 0; index < mesh_.cells.size(); ++index) {
      const Cell cell(mesh_, index);
      for (int face = 0; face < cell.face_count(); ++face) visit(key_of(cell.face(face).span()), {index, face});
      show_life();
    }
  }

  void match(std::size_t point) {
    const auto filed = std::span(entries_).subspan(starts_[point], starts_[point + 1] - starts_[point]);
    std::ranges::sort(filed, {}, [](const Entry& entry) { return std::tie(entry.others, entry.reversed, entry.cell); });
    for (std::size_t place = 0; place < filed.size(); ++place) {
      Entry& entry = filed[place];
      const bool has_next = place + 1 < filed.size() && filed[place + 1].others == entry.others;
      if (has_next && filed[place + 1].reversed == entry.reversed) {
        refuse("{} and {} overlap at {}: they lie on the same side of a face",
               element_name(mesh_.cell_numbers, entry.cell), element_name(mesh_.cell_numbers, filed[place + 1].cell),
               format_point(mesh_.points[point], mesh_.dimensions));
      }
      if (has_next || (place > 0 && filed[place - 1].others == entry.others)) continue;
      entry.on_boundary = static_cast<int>(boundary_.size());
      boundary_.push_back({entry.cell, entry.face});
    }
    show_life();
  }

  const Mesh& mesh_;
  std::vector<int> starts_;
  std::vector<Entry> entries_;
  std::vector<CellFace> boundary_;
};

int find_face(const Mesh& mesh, const FaceIndex& faces, const Group& group, int index) {
  const Corners corners = group.faces[index];
  const bool fits = mesh.dimensions == 2 ? corners.size() == 2 : corners.size() == 3 || corners.size() == 4;
  const char* fault = fault_of_corners(mesh, corners);
  if (fits && fault == nullptr) {
    if (const std::optional<int> found = faces.find(corners)) return *found;
  }
  refuse("{} of the group {} {}", element_name(group.face_numbers, index), quote(group.name),
         fault != nullptr ? fault : "is not a face of any cell");
}

FaceIndex index_faces(const Mesh& mesh) {
  if (mesh.cells.size() == 0) refuse("the mesh has no cells");
  check_points(mesh);
  for (int index = 0; index < mesh.cells.size(); ++index) {
    check_cell(mesh, index);
    show_life();
  }
  return FaceIndex(mesh);
}

Boundary boundary_of(const Mesh& mesh, FaceIndex& faces) {
  Boundary boundary{faces.take_boundary(), {}};
  for (const Group& group : mesh.groups) {
    std::vector<int>& places = boundary.of_groups.emplace_back(group.faces.size());
    for (int index = 0; index < group.faces.size(); ++index) places[index] = find_face(mesh, faces, group, index);
  }
  return boundary;
}

}  // namespace

Boundary find_boundary(const Mesh& mesh) {
  FaceIndex faces = index_faces(mesh);
  return boundary_of(mesh, faces);
}

const std::vector<int>& faces_on_boundary(const Boundary& boundary, std::size_t group, const std::string& name,
                                          const std::string& path) {
  const std::vector<int>& faces = boundary.of_groups[group];
  if (faces.empty()) refuse("{}: the group {} has no faces", path, quote(name));
  if (std::ranges::count(faces, Boundary::kInside) > 0)
    refuse("{}: the group {} has faces between two cells, and not on the boundary", path, quote(name));
  return faces;
}

Topology find_topology(const Mesh& mesh) {
  FaceIndex faces = index_faces(mesh);
  return {boundary_of(mesh, faces), faces.inner_faces()};
}

}  // namespace sim::mesh
