#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "client/formats/atom_file.h"
#include "kernels/core/file.h"
#include "kernels/mesh/mesh.h"
#include "proto/rpc/remote_arrays.h"
#include "sim/v1/problem.pb.h"

namespace sim::client {

/// The files that problems name, each once. Borrows the problems.
class InputFiles {
 public:
  /// Reads each array's header and each whole mesh or file of atoms, and replaces its `file` with arrays whose digests
  /// are still placeholders. Relative paths start at `folder`.
  void add(v1::Problem& problem, const fs::path& folder);

  [[nodiscard]] bool empty() const { return inputs_.empty(); }
  [[nodiscard]] std::int64_t bytes() const;
  /// Refuses to let results replace `file` if it is one of these.
  void expect_not_an_input(const fs::path& file) const;

  /// Opens one of those arrays by its placeholder. Refuses an array that is only on a server.
  [[nodiscard]] std::unique_ptr<ArraySource> open(const StoredArray& array) const;

  /// Puts in the digests, and refuses values that are not finite.
  void read_digests();
  /// Then sends those that the server lacks.
  void upload(const rpc::RemoteArrays& server);

 private:
  struct Input {
    std::string field;  // the first that names it
    ArrayInfo info;
    std::function<std::unique_ptr<ArraySource>()> open;
    std::vector<v1::Array*> arrays{};
  };

  /// A file's path, and which of its arrays if it has several.
  using Place = std::pair<std::string, std::string>;

  void add_mesh(v1::Mesh& given, const fs::path& folder);
  void add_atoms(v1::MolecularDynamics& given, const fs::path& folder);
  void stand_in(const Place& place, const std::string& file, v1::Array& array);
  void for_each_in_parallel(const std::function<void(const Input&, ArraySource&)>& work);

  std::map<Place, Input> inputs_;
  std::map<std::string, mesh::Mesh> meshes_;  // by path
  std::map<Place, AtomFile> atoms_;           // by path and choice
};

/// Rewrites relative paths that start at the folder `from`, so that they name the same files from `to`.
void rebase_files(v1::Problem& problem, const fs::path& from, const fs::path& to);

}  // namespace sim::client
