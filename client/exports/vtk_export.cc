#include <fmt/ranges.h>

#include "client/exports/exports.h"
#include "client/formats/vtk_file.h"
#include "client/formats/vtu.h"
#include "client/result_files.h"

namespace sim::client {
namespace {

void write_vti(const fs::path& path, Grid grid, const FieldSet& fields) {
  for (int axis = grid.dimensions; axis < 3; ++axis) {
    grid.cells.at(axis) = 0;
    grid.spacing.at(axis) = grid.spacing[0];
  }
  const std::string extent = fmt::format("0 {}", fmt::join(grid.cells, " 0 "));
  VtkSection values{"CellData", {}};
  for (const auto& [name, field] : fields) values.arrays.push_back(vtk_scalars(name, *field));
  write_vtk(path, {"ImageData",
                   fmt::format(R"( WholeExtent="{}" Origin="{}" Spacing="{}")", extent, fmt::join(grid.origin, " "),
                               fmt::join(grid.spacing, " ")),
                   fmt::format(R"( Extent="{}")", extent),
                   {values}});
}

void write_vtk_frame(const fs::path& path, const FetchedRun& run, FieldSet fields) {
  if (const auto& grid = run.grid()) {
    write_vti(path, *grid, fields);
  } else if (const auto& mesh = run.mesh()) {
    run.is_by_cell() ? write_vtu(path, *mesh, {}, fields) : write_vtu(path, *mesh, fields);
  } else {
    const auto positions = fields.extract("position");
    write_vtu(path, *positions.mapped(), fields);
  }
}

}  // namespace

bool export_vtk(const FetchedRun& run, const std::vector<fs::path>& written) {
  std::string entries;
  for (const Frame& frame : run.timeline()) {
    const fs::path file = vtk_file("", frame.snapshot, run.grid() ? ".vti" : ".vtu");
    if (std::ranges::count(written, run.folder() / file) == 0)
      write_vtk_frame(run.folder() / file, run, run.shown_at(frame));
    entries += fmt::format("<DataSet timestep=\"{}\" file=\"{}\"/>\n", frame.time, file.string());
  }
  if (entries.empty()) return false;
  write_file(run.folder() / kPvdFile, fmt::format(R"(<?xml version="1.0"?>
<VTKFile type="Collection" version="1.0">
<Collection>
{}</Collection>
</VTKFile>
)",
                                                  entries));
  return true;
}

}  // namespace sim::client
