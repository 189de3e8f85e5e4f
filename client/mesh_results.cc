#include "client/mesh_results.h"

#include "client/formats/vtu.h"
#include "client/result_files.h"
#include "kernels/mesh/picture.h"
#include "proto/spec/mesh.h"
#include "proto/spec/spec.h"

namespace sim::client {

bool draw_on_mesh(const v1::Problem& problem, const rpc::RemoteArrays& server, const fs::path& folder,
                  const FetchedFields& fetched) {
  const mesh::Mesh mesh =
      load(spec::read_mesh_source(problem), [&](const StoredArray& array) { return server.open(array); });
  const std::map<std::string, Shape> shapes = spec::interpret(problem).result_shapes();
  const bool by_cell = problem.has_transport();
  const auto& walls = problem.euler().wall();
  for (const auto& [step, files] : fetched) {
    const FieldSet fields = open_fields_at(folder, shapes, step);
    const fs::path vtu = vtk_file(folder, step, ".vtu");
    by_cell ? write_vtu(vtu, mesh, {}, fields) : write_vtu(vtu, mesh, fields);
    if (mesh.dimensions != 2) continue;
    const mesh::Window window = window_around(mesh, {walls.begin(), walls.end()});
    for (auto [name, file] : files)
      write_png(file.replace_extension(".png"),
                (by_cell ? mesh::draw_cells : mesh::draw_points)(mesh, *fields.at(name), window));
  }
  return mesh.dimensions == 2;
}

}  // namespace sim::client
