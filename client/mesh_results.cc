#include "client/mesh_results.h"

#include "client/formats/vtu.h"
#include "kernels/field/npy.h"
#include "kernels/mesh/picture.h"
#include "proto/spec/mesh.h"

namespace sim::client {

bool draw_on_mesh(const v1::Problem& problem, const rpc::RemoteArrays& server,
                  const std::map<fs::path, FieldFiles>& steps) {
  const mesh::Mesh mesh =
      load(spec::read_mesh_source(problem), [&](const StoredArray& array) { return server.open(array); });
  const auto& walls = problem.euler().wall();
  for (const auto& [vtu, files] : steps) {
    FieldSet fields;
    for (const auto& [name, file] : files) fields[name] = open_npy(file);
    write_vtu(vtu, mesh, fields);
    if (mesh.dimensions != 2) continue;
    const mesh::Window window = window_around(mesh, {walls.begin(), walls.end()});
    for (auto [name, file] : files) write_png(file.replace_extension(".png"), draw_points(mesh, *fields[name], window));
  }
  return mesh.dimensions == 2;
}

}  // namespace sim::client
