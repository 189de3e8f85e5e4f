#include "client/formats/atom_frames.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/molecular/problem.h"

namespace sim::client {
namespace {

constexpr std::size_t kMostNoted = 5;
constexpr std::int64_t kLargestId = std::int64_t{1} << 53;

constexpr const char* kNotAlongTheAxes = "the box is triclinic or turned; only one along the axes can be simulated";

constexpr std::array kColumnNames = {
    "another value", "an id", "a type", "an element", "a mass", "x", "y", "z", "vx", "vy", "vz"};

void read_value(Scanner& scanner, Quantity column, AtomFrame& frame) {
  const char* what = kColumnNames.at(static_cast<int>(column));
  if (column >= Quantity::kVx) {
    frame.velocity.end()[static_cast<int>(column) - static_cast<int>(Quantity::kVz) - 1] = read_finite(scanner, what);
  } else if (column >= Quantity::kX) {
    frame.position.end()[static_cast<int>(column) - static_cast<int>(Quantity::kZ) - 1] = read_finite(scanner, what);
  } else if (column == Quantity::kMass) {
    frame.note_mass(read_finite(scanner, what));
  } else if (column == Quantity::kId) {
    const double id = read_finite(scanner, what);
    if (id != std::floor(id) || std::abs(id) >= kLargestId) refuse("the id {} is not a whole number below 2^53", id);
    frame.ids.push_back(id);
  } else if (const std::string_view word = scanner.word(); word.empty()) {
    scanner.refuse_word(word, what);
  } else if (column != Quantity::kOther) {
    std::set<std::string>& noted = column == Quantity::kType ? frame.types : frame.elements;
    if (noted.size() < kMostNoted) noted.emplace(word);
  }
}

void find_atom(Scanner& scanner, std::int64_t index, std::int64_t atoms) {
  if (!scanner.find_word()) refuse("the file ends after {} of {}; it may be cut short", index, count_of(atoms, "atom"));
}

double digits_in(std::string_view word) {
  return static_cast<double>(std::ranges::count_if(word, [](char byte) { return byte >= '0' && byte <= '9'; }));
}

// A file that is cut within its last number still parses. But then it has no last line end, and that number is likely
// to have fewer digits than a program wrote above it, or half an exponent.
void expect_whole_number(std::string_view last, double usual_digits) {
  constexpr double kMostTypedDigits = 5;
  const std::string lower = lower_case(std::string(last));
  if (lower.ends_with("e-0") || lower.ends_with("e+0") ||
      (usual_digits > kMostTypedDigits && digits_in(last) + 2 <= usual_digits)) {
    refuse("the file ends in {}, with no line end, so it may be cut short; if it is whole, add the line end",
           quote(as_utf8(last)));
  }
}

}  // namespace

void AtomFrame::set_side(int axis, const std::array<double, 3>& vector) {
  box.at(axis) = vector.at(axis);
  // A cell that was made from its angles has the cosine of 90 degrees here.
  if (std::hypot(vector.at((axis + 1) % 3), vector.at((axis + 2) % 3)) > 1e-14 * std::abs(vector.at(axis)))
    refuse(kNotAlongTheAxes);
}

void AtomFrame::note_mass(double value) {
  if (value <= 0) refuse("the mass {} is not positive", value);
  if (masses.size() < kMostNoted) masses.insert(value);
}

std::int64_t read_atom_count(Scanner& scanner) {
  scanner.find_word();
  const std::int64_t count = scanner.integer("the number of atoms");
  if (count < 0 || count > molecular::kMaxAtoms)
    refuse("the number of atoms must be from 1 to {}, not {}", molecular::kMaxAtoms, count);
  return count;
}

double read_finite(Scanner& scanner, std::string_view what) {
  const double value = scanner.real(what);
  if (!std::isfinite(value)) refuse("expected {}, not {}", what, value);
  return value;
}

std::array<double, 3> read_vector(Scanner& scanner, std::string_view what) {
  return {read_finite(scanner, what), read_finite(scanner, what), read_finite(scanner, what)};
}

void read_tilt(Scanner& scanner) {
  if (read_finite(scanner, "the box's tilt") != 0) refuse(kNotAlongTheAxes);
}

void read_table(Scanner& scanner, std::int64_t atoms, const std::vector<Quantity>& columns, AtomFrame& frame) {
  const bool has_positions = std::ranges::count(columns, Quantity::kX) > 0;
  const bool has_velocities = std::ranges::any_of(columns, [](Quantity column) { return column >= Quantity::kVx; });
  double last_digits = 0;
  for (std::int64_t index = 0; index < atoms; ++index) {
    find_atom(scanner, index, atoms);
    if (has_positions) frame.position.insert(frame.position.end(), 3, 0);
    if (has_velocities) frame.velocity.insert(frame.velocity.end(), 3, 0);
    try {
      for (const Quantity column : columns) read_value(scanner, column, frame);
      if (scanner.at_end() && index > 0 && columns.back() >= Quantity::kX)
        expect_whole_number(scanner.last_word(), last_digits / static_cast<double>(index));
      last_digits += digits_in(scanner.last_word());
      scanner.end_line();
    } catch (const Error& error) {
      refuse("{} (in row {} of {})", error.what(), index + 1, count_of(atoms, "atom"));
    }
  }
}

void skip_table(Scanner& scanner, std::int64_t atoms) {
  for (std::int64_t index = 0; index < atoms; ++index) {
    find_atom(scanner, index, atoms);
    scanner.word();
    scanner.skip_line();
  }
}

AtomFrame choose_frame(Scanner& scanner, std::optional<int> frame, const FrameReader& read) {
  std::vector<Scanner> starts;
  AtomFrame chosen;
  // Those after the one that is asked for may still be being written.
  const std::int64_t last = frame.value_or(-1) >= 0 ? frame.value_or(0) : INT_MAX;
  while (scanner.find_word() && std::ssize(starts) <= last) {
    starts.push_back(scanner);
    const bool wanted = std::ssize(starts) == frame.value_or(0) + std::int64_t{1};
    AtomFrame next = scanner.locate_errors([&] { return read(scanner, wanted); });
    if (wanted) chosen = std::move(next);
  }
  const std::int64_t frames = std::ssize(starts);
  if (!frame && frames > 1)
    refuse("it has {} frames; choose one with atoms.frame: 0 is the first, and -1 the last", frames);
  if (frame && (*frame >= frames || *frame < -frames))
    refuse("it has {}, so there is no frame {}; 0 is the first", count_of(frames, "frame"), *frame);
  if (frame.value_or(0) >= 0) return chosen;
  scanner = starts.end()[frame.value_or(0)];
  return scanner.locate_errors([&] { return read(scanner, true); });
}

void sort_by_id(AtomFile& atoms) {
  if (std::ranges::adjacent_find(atoms.ids, std::greater_equal()) == atoms.ids.end()) return;
  std::vector<int> order(atoms.ids.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int row) { return atoms.ids[row]; });
  for (std::vector<double>* values : {&atoms.position, &atoms.velocity, &atoms.ids}) {
    const auto width = std::ssize(*values) / std::ssize(order);
    std::vector<double> sorted;
    sorted.reserve(values->size());
    for (const int row : order) std::copy_n(values->begin() + row * width, width, std::back_inserter(sorted));
    *values = std::move(sorted);
  }
  if (const auto twice = std::ranges::adjacent_find(atoms.ids); twice != atoms.ids.end())
    refuse("the id {:.0f} is repeated; each atom needs its own", *twice);
}

void expect_consistent_units(const std::string& units, const AtomFrame& frame) {
  const bool is_inconsistent = units == "real" || units == "metal" || units == "electron";
  if (is_inconsistent && std::ranges::any_of(frame.velocity, [](double speed) { return speed != 0; })) {
    refuse(
        "its velocities are in LAMMPS's units {}, in which energy is not mass times speed squared; write it in units "
        "lj, or without velocities",
        units);
  }
}

}  // namespace sim::client
