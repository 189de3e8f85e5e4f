#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <numeric>

#include "client/exports/exports.h"
#include "client/exports/hdf5_file.h"
#include "client/formats/xml.h"
#include "client/result_files.h"
#include "kernels/mesh/cell.h"
#include "proto/spec/messages.h"

namespace sim::client {
namespace {

std::string group_of(const Frame& frame) {
  return frame.snapshot ? fmt::format("/snapshots/{:09}", *frame.snapshot) : "/fields";
}

std::string data_item(const std::string& name, const Shape& shape, const char* type, std::int64_t bytes) {
  return fmt::format(R"(<DataItem Format="HDF" Dimensions="{}" NumberType="{}" Precision="{}">{}:{}</DataItem>)",
                     fmt::join(shape, " "), type, bytes, kHdf5File, xml_text(name));
}

std::string data_item(const std::string& name, const ArrayInfo& info) {
  return data_item(name, info.shape, "Float", value_bytes(info.precision));
}

int xdmf_cell_type(int dimensions, std::size_t corners) {
  switch (corners) {
    case 3: return 4;
    case 4: return dimensions == 2 ? 5 : 6;
    case 5: return 7;
    case 6: return 8;
    default: return 9;
  }
}

// Readers disagree on the axes of a 2D grid, and drop the values of a flat 3D one, so it is one cell thick.
std::string describe_grid(Grid grid) {
  for (int axis = 0; axis < 3; ++axis) {
    ++grid.cells.at(axis);
    if (axis < grid.dimensions) continue;
    grid.spacing.at(axis) = grid.spacing[0];
    grid.origin.at(axis) = -grid.spacing[0] / 2;
  }
  const auto from_z = [](const auto& values) { return fmt::format("{} {} {}", values[2], values[1], values[0]); };
  return fmt::format(R"(<Topology TopologyType="3DCoRectMesh" Dimensions="{0}"/>
<Geometry GeometryType="ORIGIN_DXDYDZ">
<DataItem {3}>{1}</DataItem>
<DataItem {3}>{2}</DataItem>
</Geometry>
)",
                     from_z(grid.cells), from_z(grid.origin), from_z(grid.spacing),
                     R"(Format="XML" Dimensions="3" NumberType="Float" Precision="8")");
}

std::string geometry_of(const std::string& points) {
  return "<Geometry GeometryType=\"XYZ\">" + points + "</Geometry>\n";
}

// These two return its description.
std::string add_mesh(Hdf5File& file, const mesh::Mesh& mesh) {
  std::vector<std::int32_t> cells;
  for (int index = 0; index < mesh.cells.size(); ++index) {
    const mesh::Cell cell(mesh, index);
    cells.push_back(xdmf_cell_type(mesh.dimensions, cell.corners().size()));
    std::ranges::copy(cell.corners(), std::back_inserter(cells));
  }
  const ArrayInfo points{Precision::kFloat64, {std::ssize(mesh.points), 3}};
  file.add("/mesh/points", points.shape, std::as_bytes(std::span(mesh.points)));
  file.add("/mesh/cells", cells);
  return fmt::format("<Topology TopologyType=\"Mixed\" NumberOfElements=\"{}\">{}</Topology>\n{}", mesh.cells.size(),
                     data_item("/mesh/cells", {std::ssize(cells)}, "Int", 4),
                     geometry_of(data_item("/mesh/points", points)));
}

std::string add_vertices(Hdf5File& file, std::int64_t count) {
  std::vector<std::int32_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  file.add("/vertices", indices);
  return fmt::format(
      "<Topology TopologyType=\"Polyvertex\" NumberOfElements=\"{}\" NodesPerElement=\"1\">{}</Topology>\n", count,
      data_item("/vertices", {count}, "Int", 4));
}

std::string describe_frame(const FetchedRun& run, const Frame& frame, const std::string& cells) {
  std::string xml =
      fmt::format("<Grid Name=\"fields\" GridType=\"Uniform\">\n<Time Value=\"{}\"/>\n{}", frame.time, cells);
  const std::optional<Grid>& grid = run.grid();
  for (const auto& [name, field] : run.shown_at(frame)) {
    ArrayInfo info = field->info();
    const bool is_vector = !grid && info.shape.size() == 2;
    if (grid) info.shape = {grid->cells.rbegin(), grid->cells.rend()};
    const std::string values = data_item(group_of(frame) + "/" + name, info);
    xml +=
        !grid && !run.mesh() && name == "position"
            ? geometry_of(values)
            : fmt::format("<Attribute Name=\"{}\" AttributeType=\"{}\" Center=\"{}\">{}</Attribute>\n", xml_text(name),
                          is_vector ? "Vector" : "Scalar", run.is_by_cell() ? "Cell" : "Node", values);
  }
  return xml + "</Grid>\n";
}

// Adds to the file what the frames share.
std::string describe_timeline(const FetchedRun& run, Hdf5File& file) {
  std::string cells;
  if (const auto& grid = run.grid()) cells = describe_grid(*grid);
  if (const auto& mesh = run.mesh()) cells = add_mesh(file, *mesh);
  std::string frames;
  for (const Frame& frame : run.timeline()) {
    if (cells.empty()) cells = add_vertices(file, run.shown_at(frame).at("position")->info().shape.at(0));
    frames += describe_frame(run, frame, cells);
  }
  return fmt::format(R"(<Xdmf Version="3.0">
<Domain>
<Grid Name="fields" GridType="Collection" CollectionType="Temporal">
{}</Grid>
</Domain>
</Xdmf>
)",
                     frames);
}

void add_series(Hdf5File& file, const v1::Series& series, ArraySource& table) {
  std::vector<std::vector<double>> columns(series.columns_size());
  for_each_run<double>(table, [&](std::int64_t index, std::span<const double> run) {
    for (const double value : run) columns[index++ % columns.size()].push_back(value);
  });
  for (int place = 0; const std::vector<double>& column : columns)
    file.add("/series/" + as_file_name(series.columns(place++)), {std::ssize(column)},
             std::as_bytes(std::span(column)));
}

}  // namespace

void export_hdf5(const FetchedRun& run, ArraySource* series) {
  expect_room_for_hdf5(run.folder());
  Hdf5File file(run.folder() / kHdf5File);
  nlohmann::json about{{"job", run.job().id()}, {"problem", spec::to_json(run.job().problem())}};
  if (const auto& grid = run.grid()) {
    about["origin"] = std::vector(grid->origin.begin(), grid->origin.begin() + grid->dimensions);
    about["spacing"] = std::vector(grid->spacing.begin(), grid->spacing.begin() + grid->dimensions);
  }
  file.add_group("/", about);
  for (const Frame& frame : run.frames()) {
    file.add_group(group_of(frame), {{"step", frame.step}, {"time", frame.time}});
    for (const auto& [name, field] : run.fields_at(frame)) file.add(group_of(frame) + "/" + name, *field);
  }
  if (series != nullptr) add_series(file, run.job().series(), *series);
  const std::string timeline = describe_timeline(run, file);
  file.publish();
  write_file(run.folder() / kXdmfFile, xdmf_start(run.folder()) + timeline);
}

}  // namespace sim::client
