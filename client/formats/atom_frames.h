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
struct Frame : AtomFile {
  std::set<std::string> types{};  ///< the first few
  std::set<double> masses{};      ///< likewise

  void note_type(std::string_view type);
  void note_mass(double value);
};

/// What a column of a table of atoms holds. Vectors have their components in a row.
enum class Column : std::uint8_t { kOther, kId, kType, kElement, kMass, kX, kY, kZ, kVx, kVy, kVz };

constexpr Column along(Column first, int axis) { return static_cast<Column>(static_cast<int>(first) + axis); }

/// Refuses one past the limit.
std::int64_t read_atom_count(Scanner& scanner);

double read_finite(Scanner& scanner, std::string_view what);

/// Reads a line for each atom onto the ends of the frame's lists.
void read_table(Scanner& scanner, std::int64_t atoms, const std::vector<Column>& columns, Frame& frame);
void skip_table(Scanner& scanner, std::int64_t atoms);

/// Reads the frame that starts at the scanner, and its atoms only if they are `wanted`.
using FrameReader = std::function<Frame(Scanner& scanner, bool wanted)>;

/// One of the frames that fill the rest of the file.
Frame choose_frame(Scanner& scanner, std::optional<int> frame, const FrameReader& read);

/// Refuses a repeated id.
void sort_by_id(AtomFile& atoms);

/// LAMMPS's other units are not consistent, so only lengths may be taken from a file in them.
void expect_consistent_units(const std::string& units, const Frame& frame);

Frame parse_lammps_dump(Scanner& scanner, std::optional<int> frame);
Frame parse_lammps_data(Scanner& scanner);
Frame parse_xyz(Scanner& scanner, std::optional<int> frame);

}  // namespace sim::client
