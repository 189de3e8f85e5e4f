#include "client/formats/vtu.h"

#include "client/formats/vtk_file.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/mesh/cell.h"

namespace sim::client {
namespace {

std::uint8_t vtk_cell_type(int dimensions, std::size_t corners) {
  switch (corners) {
    case 3: return 5;
    case 4: return dimensions == 2 ? 9 : 10;
    case 5: return 14;
    case 6: return 13;
    default: return 12;
  }
}

// Writes what `append(cell, values)` adds for each cell in turn.
template <class Value, class Append>
void write_by_cell(const ByteSink& put, std::int64_t cells, const Append& append) {
  std::vector<Value> values;
  for (int cell = 0; cell < cells; ++cell) {
    append(cell, values);
    if (values.size() * sizeof(Value) < kChunkBytes && cell + 1 < cells) continue;
    put(std::as_bytes(std::span(values)));
    values.clear();
  }
}

// Gmsh's order of corners is also VTK's, though before 9.7 VTK took a wedge's mirror image as positive.
std::vector<VtkArray> cell_arrays(const mesh::Mesh& mesh) {
  const std::int64_t cells = mesh.cells.size();
  std::int64_t corners = 0;
  for (int cell = 0; cell < cells; ++cell) corners += std::ssize(mesh.cells[cell]);
  const auto write_corners = [&mesh](const ByteSink& put) {
    write_by_cell<std::int32_t>(put, mesh.cells.size(), [&](int index, auto& values) {
      const mesh::Cell cell(mesh, index);
      for (const int corner : cell.corners()) values.push_back(corner);
    });
  };
  const auto write_ends = [&mesh](const ByteSink& put) {
    std::int32_t end = 0;
    write_by_cell<std::int32_t>(put, mesh.cells.size(), [&](int index, auto& values) {
      values.push_back(end += static_cast<std::int32_t>(mesh.cells[index].size()));
    });
  };
  const auto write_types = [&mesh](const ByteSink& put) {
    write_by_cell<std::uint8_t>(put, mesh.cells.size(), [&](int index, auto& values) {
      values.push_back(vtk_cell_type(mesh.dimensions, mesh.cells[index].size()));
    });
  };
  return {{"connectivity", "Int32", 1, 4 * corners, write_corners},
          {"offsets", "Int32", 1, 4 * cells, write_ends},
          {"types", "UInt8", 1, cells, write_types}};
}

// A vertex for each point, or ParaView would draw nothing.
std::vector<VtkArray> vertex_arrays(std::int64_t count) {
  const auto counting_from = [count](int first) {
    return [count, first](const ByteSink& put) {
      write_by_cell<std::int32_t>(put, count, [first](int index, auto& values) { values.push_back(first + index); });
    };
  };
  const auto write_types = [count](const ByteSink& put) {
    write_by_cell<std::uint8_t>(put, count, [](int /*index*/, auto& values) { values.push_back(1); });
  };
  return {{"connectivity", "Int32", 1, 4 * count, counting_from(0)},
          {"offsets", "Int32", 1, 4 * count, counting_from(1)},
          {"types", "UInt8", 1, count, write_types}};
}

std::vector<VtkArray> field_arrays(const FieldSet& fields, std::int64_t count) {
  std::vector<VtkArray> arrays;
  for (const auto& [name, field] : fields) {
    const Shape& shape = field->info().shape;
    if (shape != Shape{count} && shape != Shape{count, 2} && shape != Shape{count, 3}) {
      refuse("the field {} has shape {}; this mesh takes {} numbers, or as many vectors of 2 or 3", quote(name),
             format_shape(shape), count);
    }
    arrays.push_back(shape.size() == 1 ? vtk_scalars(name, *field) : vtk_vectors(name, *field));
  }
  return arrays;
}

VtkDataset unstructured_grid(std::int64_t points, std::int64_t cells, std::vector<VtkSection> sections) {
  return {"UnstructuredGrid", "", fmt::format(R"( NumberOfPoints="{}" NumberOfCells="{}")", points, cells),
          std::move(sections)};
}

}  // namespace

void write_vtu(const fs::path& path, const mesh::Mesh& mesh, const FieldSet& point_fields,
               const FieldSet& cell_fields) {
  const std::span<const std::byte> points = std::as_bytes(std::span(mesh.points));
  const VtkArray positions{"Points", "Float64", 3, std::ssize(points), [&](const ByteSink& put) { put(points); }};
  write_vtk(path, unstructured_grid(std::ssize(mesh.points), mesh.cells.size(),
                                    {{"PointData", field_arrays(point_fields, std::ssize(mesh.points))},
                                     {"CellData", field_arrays(cell_fields, mesh.cells.size())},
                                     {"Points", {positions}},
                                     {"Cells", cell_arrays(mesh)}}));
}

void write_vtu(const fs::path& path, ArraySource& positions, const FieldSet& fields) {
  const std::int64_t count = positions.info().shape.at(0);
  write_vtk(path, unstructured_grid(count, count,
                                    {{"PointData", field_arrays(fields, count)},
                                     {"Points", {vtk_vectors("Points", positions)}},
                                     {"Cells", vertex_arrays(count)}}));
}

}  // namespace sim::client
