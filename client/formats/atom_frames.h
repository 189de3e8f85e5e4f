#pragma once

// What the readers of atoms share.

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "client/formats/atom_file.h"
#include "client/formats/scanner.h"

namespace sim::client {

/// Atoms as a file lists them.
struct AtomFrame : AtomFile {
  std::set<std::string> types{};     ///< the first few
  std::set<std::string> elements{};  ///< likewise
  std::set<double> masses{};

  /// Refuses a vector that is not along its axis.
  void set_side(int axis, const std::array<double, 3>& vector);
  void note_mass(double value);
};

/// What a column of a table of atoms holds. Vectors have their components in a row.
enum class Quantity : std::uint8_t { kOther, kId, kType, kElement, kMass, kX, kY, kZ, kVx, kVy, kVz };

constexpr Quantity along(Quantity first, int axis) { return static_cast<Quantity>(static_cast<int>(first) + axis); }

/// Refuses one past the limit.
std::int64_t read_atom_count(Scanner& scanner);

double read_finite(Scanner& scanner, std::string_view what);

std::array<double, 3> read_vector(Scanner& scanner, std::string_view what);
/// Refuses one that is not zero.
void read_tilt(Scanner& scanner);

/// Reads a line for each atom onto the ends of the frame's lists.
void read_table(Scanner& scanner, std::int64_t atoms, const std::vector<Quantity>& columns, AtomFrame& frame);
void skip_table(Scanner& scanner, std::int64_t atoms);

/// Reads the frame that starts at the scanner, and its atoms only if they are `wanted`.
using FrameReader = std::function<AtomFrame(Scanner& scanner, bool wanted)>;

/// One of the frames that fill the rest of the file.
AtomFrame choose_frame(Scanner& scanner, std::optional<int> frame, const FrameReader& read);

/// Refuses a repeated id.
void sort_by_id(AtomFile& atoms);

/// Refuses velocities in those of LAMMPS's units whose time does not follow from their energy, mass and length.
void expect_consistent_units(const std::string& units, const AtomFrame& frame);

AtomFrame parse_lammps_dump(Scanner& scanner, std::optional<int> frame);
/// Whether the line is a data file's "N atoms".
bool is_count_of_atoms(Scanner line);
AtomFrame parse_lammps_data(Scanner& scanner);
AtomFrame parse_xyz(Scanner& scanner, const AtomChoice& choice);

}  // namespace sim::client
