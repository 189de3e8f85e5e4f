#include "kernels/mesh/arrays.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim::mesh {
namespace {

// A table whose values are made as they are read.
class Table : public ArraySource {
 public:
  using Entry = std::function<double(int row, int column)>;

  Table(std::int64_t rows, std::int64_t columns, Entry entry)
      : ArraySource({Precision::kFloat64, {rows, columns}}), entry_(std::move(entry)) {}

  void read(std::int64_t offset, std::span<std::byte> out) override {
    const std::int64_t columns = info().shape[1];
    std::int64_t index = offset / value_bytes(Precision::kFloat64);
    for (std::size_t done = 0; done < out.size(); done += sizeof(double), ++index) {
      const double value = entry_(static_cast<int>(index / columns), static_cast<int>(index % columns));
      std::memcpy(&out[done], &value, sizeof(double));
    }
  }

 private:
  Entry entry_;
};

std::unique_ptr<ArraySource> padded_table(int rows, const std::function<Corners(int)>& corners_of) {
  std::ptrdiff_t columns = 0;
  for (int row = 0; row < rows; ++row) columns = std::max(columns, std::ssize(corners_of(row)));
  return std::make_unique<Table>(rows, columns, [corners_of](int row, int column) {
    const Corners corners = corners_of(row);
    return column < std::ssize(corners) ? corners[column] : -1;
  });
}

void for_each_element(ArraySource& table, std::size_t points, const std::function<void(Corners)>& visit) {
  const std::int64_t columns = table.info().shape[1];
  std::vector<int> corners;
  for_each_run<double>(table, [&](std::int64_t index, std::span<const double> run) {
    for (const double value : run) {
      const bool padding_began = std::ssize(corners) < index % columns;
      if (value >= 0 && value < static_cast<double>(points) && value == std::floor(value) && !padding_began) {
        corners.push_back(static_cast<int>(value));
      } else if (value != -1) {
        refuse("element {} has the corner {}; expected a point's index from 0 to {}, or -1s to end the row",
               index / columns, value, points - 1);
      }
      if (++index % columns != 0) continue;
      visit(corners);
      corners.clear();
    }
  });
}

}  // namespace

Outline outline_of(const Arrays& arrays) {
  const Shape& points = arrays.points.info.shape;
  const Shape& cells = arrays.cells.info.shape;
  Outline outline{static_cast<int>(points[1]), points[0], cells[0], static_cast<int>(cells[1])};
  for (const GroupSize& group : arrays.groups) outline.groups.push_back(group.name);
  return outline;
}

Mesh read_arrays(const Arrays& arrays, const ArrayOpener& open_array) {
  const Outline outline = outline_of(arrays);
  Mesh mesh{.dimensions = outline.dimensions, .points = std::vector<Point>(outline.points)};
  for_each_run<double>(*open_array(arrays.points), [&](std::int64_t index, std::span<const double> run) {
    for (const double value : run) {
      mesh.points[index / mesh.dimensions][index % mesh.dimensions] = value;
      ++index;
    }
  });
  within("cells", [&] {
    for_each_element(*open_array(arrays.cells), mesh.points.size(), [&](Corners corners) { mesh.cells.add(corners); });
  });
  for (const GroupSize& group : arrays.groups) mesh.groups.push_back({group.name});
  if (!arrays.faces) return mesh;
  within("faces", [&] {
    std::size_t group = 0;
    for_each_element(*open_array(*arrays.faces), mesh.points.size(), [&](Corners corners) {
      while (mesh.groups[group].faces.size() == arrays.groups[group].faces) ++group;
      mesh.groups[group].faces.add(corners);
    });
  });
  return mesh;
}

FieldSet arrays_of(const Mesh& mesh) {
  FieldSet arrays;
  arrays["points"] = std::make_unique<Table>(std::ssize(mesh.points), mesh.dimensions,
                                             [&mesh](int point, int axis) { return mesh.points[point][axis]; });
  arrays["cells"] = padded_table(mesh.cells.size(), [&mesh](int cell) { return mesh.cells[cell]; });
  std::vector<int> starts = {0};
  for (const Group& group : mesh.groups) starts.push_back(starts.back() + group.faces.size());
  if (starts.back() == 0) return arrays;
  arrays["faces"] = padded_table(starts.back(), [&mesh, starts](int face) {
    const auto group = std::ranges::upper_bound(starts, face) - starts.begin() - 1;
    return mesh.groups[group].faces[face - starts[group]];
  });
  return arrays;
}

}  // namespace sim::mesh
