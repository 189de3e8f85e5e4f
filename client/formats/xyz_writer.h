#pragma once

#include <string>

#include "kernels/core/file.h"
#include "kernels/field/array.h"
#include "kernels/molecular/start.h"

namespace sim::client {

/// All that a frame says beside its fields.
struct XyzHeading {
  const molecular::Problem& problem;
  const molecular::Ids& ids;
  std::string element;
  Instant at;
};

/// Writes extended XYZ in bounded memory, with every digit that the values have. The `fields` are a `position` and any
/// of `velocity` and `force`.
void write_xyz(const fs::path& path, const XyzHeading& heading, const FieldSet& fields);

}  // namespace sim::client
