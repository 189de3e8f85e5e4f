#pragma once

// VTK's XML files. Values are inline, in base64: some ParaViews, such as 5.11, cannot read appended ones with Expat 2.6
// or later, as on Ubuntu 24.04.

#include <functional>
#include <string>
#include <vector>

#include "kernels/core/file.h"
#include "kernels/field/array.h"

namespace sim::client {

using ByteSink = std::function<void(std::span<const std::byte>)>;

struct VtkArray {
  std::string name;
  const char* type;
  int components;
  std::int64_t bytes;
  std::function<void(const ByteSink&)> write;
};

struct VtkSection {
  const char* tag;
  std::vector<VtkArray> arrays;
};

struct VtkDataset {
  const char* type;
  std::string attributes;  ///< as XML, each after a space
  std::string piece_attributes;
  std::vector<VtkSection> sections;
};

/// These borrow the field, and keep its precision. Vectors have the shape (n, 2) or (n, 3); the first get a z of 0.
VtkArray vtk_scalars(std::string name, ArraySource& field);
VtkArray vtk_vectors(std::string name, ArraySource& field);

/// In bounded memory. The file appears whole or not at all.
void write_vtk(const fs::path& path, const VtkDataset& dataset);

}  // namespace sim::client
