#pragma once

// Atoms from LAMMPS's dump and data files, and from extended XYZ. docs/molecular-dynamics.md says what is read and
// refused.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/file.h"

namespace sim::client {

constexpr std::int64_t kMaxAtomFileBytes = std::int64_t{16} << 30;

/// By ascending id, with three values a row.
struct AtomFile {
  std::array<double, 3> box{};
  std::array<double, 3> origin{};
  std::vector<double> ids;  ///< empty for 1, 2, and so on
  std::vector<double> position;
  std::vector<double> velocity;  ///< empty if all are at rest
  std::string element;
  std::optional<double> mass;
  std::optional<double> epsilon;
  std::optional<double> sigma;
};

/// What the problem says of its file.
struct AtomChoice {
  std::optional<int> frame{};
  bool ignore_types = false;
  std::optional<double> mass{};  ///< for momenta
};

/// Tells the format from the content.
AtomFile parse_atoms(std::string_view bytes, const AtomChoice& choice = {});

/// The same, with the path before any error.
AtomFile read_atoms(const fs::path& path, const AtomChoice& choice);

}  // namespace sim::client
