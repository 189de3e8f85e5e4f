#include "client/formats/vtu.h"

#include <bit>
#include <functional>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/mesh/cell.h"

namespace sim::client {
namespace {

static_assert(std::endian::native == std::endian::little);

struct VtuArray {
  std::string name;
  const char* type;
  int components;
  std::int64_t bytes;
  std::function<void(OutputFile&)> write;
};

struct VtuSection {
  const char* tag;
  std::vector<VtuArray> arrays;
};

std::string escape_xml(std::string_view text) {
  std::string escaped;
  for (const char byte : printable(as_utf8(text))) {
    switch (byte) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      default: escaped += byte;
    }
  }
  return escaped;
}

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
void write_by_cell(OutputFile& file, const mesh::Mesh& mesh, const Append& append) {
  std::vector<Value> values;
  for (int cell = 0; cell < mesh.cells.size(); ++cell) {
    append(cell, values);
    if (values.size() * sizeof(Value) < kChunkBytes && cell + 1 < mesh.cells.size()) continue;
    file.write(std::as_bytes(std::span(values)));
    values.clear();
  }
}

// Gmsh's order of corners is also VTK's, though before 9.7 VTK took a wedge's mirror image as positive.
std::vector<VtuArray> cell_arrays(const mesh::Mesh& mesh) {
  const std::int64_t cells = mesh.cells.size();
  std::int64_t corners = 0;
  for (int cell = 0; cell < cells; ++cell) corners += std::ssize(mesh.cells[cell]);
  const auto write_corners = [&mesh](OutputFile& file) {
    write_by_cell<std::int32_t>(file, mesh, [&](int index, auto& values) {
      const mesh::Cell cell(mesh, index);
      for (const int corner : cell.corners()) values.push_back(corner);
    });
  };
  const auto write_ends = [&mesh](OutputFile& file) {
    std::int32_t end = 0;
    write_by_cell<std::int32_t>(file, mesh, [&](int index, auto& values) {
      values.push_back(end += static_cast<std::int32_t>(mesh.cells[index].size()));
    });
  };
  const auto write_types = [&mesh](OutputFile& file) {
    write_by_cell<std::uint8_t>(file, mesh, [&](int index, auto& values) {
      values.push_back(vtk_cell_type(mesh.dimensions, mesh.cells[index].size()));
    });
  };
  return {{"connectivity", "Int32", 1, 4 * corners, write_corners},
          {"offsets", "Int32", 1, 4 * cells, write_ends},
          {"types", "UInt8", 1, cells, write_types}};
}

// ParaView takes only three components for a vector.
template <class Real>
void write_field_values(OutputFile& file, ArraySource& field) {
  const bool lacks_z = field.info().shape.size() == 2 && field.info().shape[1] == 2;
  std::vector<Real> padded;
  for_each_run<Real>(field, [&](std::int64_t index, std::span<const Real> values) {
    padded.clear();
    for (const Real value : values) {
      padded.push_back(value);
      if (lacks_z && index++ % 2 == 1) padded.push_back(0);
    }
    file.write(std::as_bytes(std::span(padded)));
  });
}

std::vector<VtuArray> field_arrays(const FieldSet& fields, std::int64_t count) {
  std::vector<VtuArray> arrays;
  for (const auto& [name, field] : fields) {
    const ArrayInfo& info = field->info();
    if (info.shape != Shape{count} && info.shape != Shape{count, 2} && info.shape != Shape{count, 3}) {
      refuse("the field {} has shape {}; this mesh takes {} numbers, or as many vectors of 2 or 3", quote(name),
             format_shape(info.shape), count);
    }
    const bool is_single = info.precision == Precision::kFloat32;
    const int components = info.shape.size() == 1 ? 1 : 3;
    arrays.push_back({name, is_single ? "Float32" : "Float64", components,
                      count * components * value_bytes(info.precision),
                      [is_single, &source = *field](OutputFile& file) {
                        (is_single ? write_field_values<float> : write_field_values<double>)(file, source);
                      }});
  }
  return arrays;
}

std::string format_vtu_header(const mesh::Mesh& mesh, std::span<const VtuSection> sections) {
  std::string xml = fmt::format(R"(<?xml version="1.0"?>
<VTKFile type="UnstructuredGrid" version="1.0" byte_order="LittleEndian" header_type="UInt64">
<UnstructuredGrid>
<Piece NumberOfPoints="{}" NumberOfCells="{}">
)",
                                mesh.points.size(), mesh.cells.size());
  std::int64_t offset = 0;
  for (const VtuSection& section : sections) {
    xml += fmt::format("<{}>\n", section.tag);
    for (const VtuArray& array : section.arrays) {
      xml += fmt::format("<DataArray Name=\"{}\" type=\"{}\"{} format=\"appended\" offset=\"{}\"/>\n",
                         escape_xml(array.name), array.type, array.components == 3 ? " NumberOfComponents=\"3\"" : "",
                         offset);
      offset += std::int64_t{sizeof(array.bytes)} + array.bytes;
    }
    xml += fmt::format("</{}>\n", section.tag);
  }
  return xml + "</Piece>\n</UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_";
}

}  // namespace

void write_vtu(const fs::path& path, const mesh::Mesh& mesh, const FieldSet& point_fields,
               const FieldSet& cell_fields) {
  const std::span<const std::byte> points = std::as_bytes(std::span(mesh.points));
  const VtuArray positions{"Points", "Float64", 3, std::ssize(points), [&](OutputFile& out) { out.write(points); }};
  const std::array<VtuSection, 4> sections{{{"PointData", field_arrays(point_fields, std::ssize(mesh.points))},
                                            {"CellData", field_arrays(cell_fields, mesh.cells.size())},
                                            {"Points", {positions}},
                                            {"Cells", cell_arrays(mesh)}}};
  OutputFile file(OutputFile::draft_beside(path));
  file.write(format_vtu_header(mesh, sections));
  for (const VtuSection& section : sections) {
    for (const VtuArray& array : section.arrays) {
      file.write(std::as_bytes(std::span(&array.bytes, 1)));
      array.write(file);
    }
  }
  file.write("\n</AppendedData>\n</VTKFile>\n");
  file.publish(path);
}

}  // namespace sim::client
