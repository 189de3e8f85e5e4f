#pragma once

#include <map>
#include <string>
#include <vector>

#include "kernels/mesh/source.h"
#include "proto/spec/mesh.h"
#include "proto/spec/messages.h"
#include "tests/support/values.h"

namespace sim::testing {

/// A mesh as a server would hold it.
struct MeshStore {
  explicit MeshStore(const mesh::Mesh& mesh) {
    v1::Mesh::Arrays& arrays = *message.mutable_arrays();
    for (const auto& [name, array] : arrays_of(mesh)) {
      values[name] = all_values(*array);
      const v1::Array stored = spec::to_message(StoredArray{name, array->info()});
      if (name == "points") *arrays.mutable_points() = stored;
      if (name == "cells") *arrays.mutable_cells() = stored;
      if (name == "faces") *arrays.mutable_faces() = stored;
    }
    for (const mesh::Group& group : mesh.groups) {
      arrays.add_groups()->set_name(group.name);
      arrays.mutable_groups()->rbegin()->set_faces(group.faces.size());
    }
  }

  [[nodiscard]] ArrayOpener opener() const {
    return [this](const StoredArray& array) {
      return std::make_unique<HostArray<double>>(array.info.shape, values.at(array.digest));
    };
  }

  [[nodiscard]] v1::Problem put_into(v1::Problem problem) const {
    *problem.mutable_mesh() = message;
    return problem;
  }

  [[nodiscard]] mesh::Mesh load() const { return mesh::load(spec::read_mesh_source(put_into({})), opener()); }

  v1::Mesh message;
  std::map<std::string, std::vector<double>> values;
};

}  // namespace sim::testing
