#include <algorithm>

#include "client/formats/atom_frames.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim::client {
namespace {

struct Spelling {
  const char* suffix;
  bool scaled;
};

// Of a coordinate's column, best first. Unwrapped ones need no more work, as the solver wraps every atom.
constexpr std::array<Spelling, 4> kSpellings = {{{"", false}, {"u", false}, {"s", true}, {"su", true}}};

std::vector<std::string> words_on_line(Scanner& scanner) {
  std::vector<std::string> words;
  while (scanner.line_has_more()) words.push_back(lower_case(std::string(scanner.word())));
  return words;
}

std::vector<std::string> read_heading(Scanner& scanner, bool starts_a_frame) {
  scanner.find_word();
  if (const std::string_view word = scanner.word(); word != "ITEM:")
    scanner.refuse_word(word, starts_a_frame ? "ITEM:, as there can be no more atoms than it says" : "ITEM: ATOMS");
  return words_on_line(scanner);
}

void read_bounds(Scanner& scanner, const std::vector<std::string>& heading, AtomFrame& frame) {
  const bool by_vectors = std::ranges::count(heading, "abc") > 0;
  const bool has_tilts = std::ranges::count(heading, "xy") > 0;
  for (const std::string& word : heading) {
    if (word.size() == 2 && word.find_first_not_of("fsm") == std::string::npos)
      refuse("the box has the boundary {}; only one that is periodic, pp pp pp, can be simulated", word);
  }
  for (int axis = 0; axis < 3; ++axis) {
    scanner.find_word();
    if (by_vectors) frame.set_side(axis, read_vector(scanner, "a side of the box"));
    frame.origin.at(axis) = read_finite(scanner, "the box's low bound");
    if (!by_vectors) frame.box.at(axis) = read_finite(scanner, "the box's high bound") - frame.origin.at(axis);
    if (has_tilts) read_tilt(scanner);
    scanner.end_line();
  }
}

void read_dump_atoms(Scanner& scanner, const std::vector<std::string>& names, std::int64_t atoms, AtomFrame& frame) {
  std::vector<Quantity> columns(names.size());
  const auto assign = [&](const std::string& name, Quantity column) {
    if (std::ranges::count(names, name) > 1) refuse("the column {} is repeated", name);
    const auto found = std::ranges::find(names, name);
    if (found != names.end()) columns[found - names.begin()] = column;
    return found != names.end();
  };
  assign("id", Quantity::kId);
  assign("mass", Quantity::kMass);
  assign("type", Quantity::kType);
  assign("element", Quantity::kElement);
  std::array<bool, 3> scaled{};
  int velocities = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const std::string letter(1, "xyz"[axis]);
    const auto* spelling = std::ranges::find_if(
        kSpellings, [&](const Spelling& one) { return assign(letter + one.suffix, along(Quantity::kX, axis)); });
    if (spelling == kSpellings.end()) refuse("ITEM: ATOMS has none of the columns {0}, {0}u, {0}s and {0}su", letter);
    scaled.at(axis) = spelling->scaled;
    velocities += static_cast<int>(assign("v" + letter, along(Quantity::kVx, axis)));
  }
  if (velocities % 3 != 0) refuse("ITEM: ATOMS has only some of the columns vx, vy and vz; give all or none");
  read_table(scanner, atoms, columns, frame);
  for (std::size_t index = 0; double& value : frame.position) {
    if (const std::size_t axis = index++ % 3; scaled.at(axis))
      value = frame.origin.at(axis) + value * frame.box.at(axis);
  }
}

// Only the first frame names the units.
AtomFrame read_dump_frame(Scanner& scanner, bool wanted, std::string& units) {
  AtomFrame frame;
  std::optional<std::int64_t> atoms;
  bool has_box = false;
  while (true) {
    std::vector<std::string> heading = read_heading(scanner, !atoms && !has_box);
    const std::string item = heading.empty() ? "" : heading.front();
    if (item == "number") {
      if (heading.back() != "atoms") refuse("this is a dump of {}, not of atoms", quote(as_utf8(heading.back())));
      atoms = read_atom_count(scanner);
      scanner.end_line();
    } else if (item == "box") {
      read_bounds(scanner, heading, frame);
      has_box = true;
    } else if (item == "atoms") {
      if (!atoms || !has_box) refuse("ITEM: ATOMS must follow ITEM: NUMBER OF ATOMS and ITEM: BOX BOUNDS");
      heading.erase(heading.begin());
      wanted ? read_dump_atoms(scanner, heading, *atoms, frame) : skip_table(scanner, *atoms);
      return frame;
    } else {
      scanner.find_word();
      const std::string value = scanner.rest_of_line();
      if (item == "units") units = value;
    }
  }
}

}  // namespace

AtomFrame parse_lammps_dump(Scanner& scanner, std::optional<int> frame) {
  std::string units;
  AtomFrame chosen =
      choose_frame(scanner, frame, [&](Scanner& at, bool wanted) { return read_dump_frame(at, wanted, units); });
  expect_consistent_units(units, chosen);
  return chosen;
}

}  // namespace sim::client
