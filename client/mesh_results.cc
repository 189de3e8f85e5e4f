#include "client/mesh_results.h"

#include "client/formats/vtu.h"
#include "client/result_files.h"
#include "kernels/field/npy.h"
#include "kernels/mesh/picture.h"
#include "proto/spec/mesh.h"
#include "proto/spec/spec.h"

namespace sim::client {
namespace {

fs::path file_at_step(const fs::path& folder, const std::string& field, std::optional<std::int64_t> step) {
  return step ? snapshot_file(folder, field, *step) : field_file(folder, field);
}

}  // namespace

fs::path vtu_file(const fs::path& folder, std::optional<std::int64_t> step) {
  return file_at_step(folder, kMeshStem, step).replace_extension(".vtu");
}

bool draw_on_mesh(const v1::Problem& problem, const rpc::RemoteArrays& server, const fs::path& folder,
                  const FetchedFields& fetched) {
  const mesh::Mesh mesh =
      load(spec::read_mesh_source(problem), [&](const StoredArray& array) { return server.open(array); });
  const std::map<std::string, Shape> shapes = spec::interpret(problem).result_shapes();
  const auto& walls = problem.euler().wall();
  for (const auto& [step, files] : fetched) {
    FieldSet fields;
    // Fields that were fetched at other times add up in the one file.
    for (const auto& [name, shape] : shapes) {
      if (const fs::path file = file_at_step(folder, name, step); fs::exists(file)) fields[name] = open_npy(file);
    }
    write_vtu(vtu_file(folder, step), mesh, fields);
    if (mesh.dimensions != 2) continue;
    const mesh::Window window = window_around(mesh, {walls.begin(), walls.end()});
    for (auto [name, file] : files)
      write_png(file.replace_extension(".png"), draw_points(mesh, *fields.at(name), window));
  }
  return mesh.dimensions == 2;
}

}  // namespace sim::client
