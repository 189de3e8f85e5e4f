#include "client/formats/atom_file.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "client/formats/atom_frames.h"
#include "kernels/core/fail.h"
#include "kernels/core/parse_number.h"
#include "kernels/core/text.h"
#include "proto/spec/atoms.h"

namespace sim::client {
namespace {

bool has_data_header(Scanner scanner) {
  constexpr int kMostHeaderLines = 100;
  for (int line = 0; line < kMostHeaderLines && scanner.find_word(); ++line, scanner.skip_line()) {
    if (is_count_of_atoms(scanner)) return true;
  }
  return false;
}

AtomFrame parse_any_format(std::string_view bytes, const AtomChoice& choice) {
  const std::optional<int> frame = choice.frame;
  if (bytes.starts_with("\x1f\x8b")) refuse("the file is compressed; unpack it with gunzip");
  Scanner scanner(bytes, '#');
  if (!scanner.find_word()) refuse("the file is empty");
  Scanner first_line = scanner;
  const std::string_view first = first_line.word();
  if (first == "ITEM:") return parse_lammps_dump(scanner, frame);
  const bool is_count = parse_number<std::int64_t>(first) && !first_line.line_has_more();
  Scanner from_start(bytes, '#');
  if (has_data_header(scanner)) {
    if (const int index = frame.value_or(0); index > 0 || index < -1)
      refuse("a data file has one frame, so there is no frame {}", index);
    return parse_lammps_data(from_start);
  }
  if (is_count) return parse_xyz(scanner, choice);
  refuse(
      "not a file of atoms in UTF-8 text: a LAMMPS dump starts with ITEM:, a data file has a line such as \"4000 "
      "atoms\", "
      "and extended XYZ starts with the number of atoms");
}

void expect_one_kind(AtomFrame& frame, bool ignore_types) {
  const auto is_mixed = [&](const char* name, const auto& kinds) {
    if (kinds.size() < 2 || ignore_types) return kinds.size() >= 2;
    refuse(
        "its atoms have several {} ({}), and only one kind is simulated; set atoms.ignore_types to take all as alike",
        name, printable(shorten(as_utf8(fmt::to_string(fmt::join(kinds, ", "))), 100)));
  };
  if (is_mixed("types", frame.types) || is_mixed("elements", frame.elements) || is_mixed("masses", frame.masses)) {
    frame.epsilon = frame.sigma = std::nullopt;
    return;
  }
  if (!frame.masses.empty()) frame.mass = *frame.masses.begin();
  if (!frame.elements.empty() && spec::is_element(*frame.elements.begin()) &&
      !parse_number<int>(*frame.elements.begin()))
    frame.element = *frame.elements.begin();
}

}  // namespace

AtomFile parse_atoms(std::string_view bytes, const AtomChoice& choice) {
  AtomFrame frame = parse_any_format(bytes, choice);
  if (frame.position.empty()) refuse("it has no atoms");
  for (int axis = 0; const double side : frame.box) {
    if (!(side > 0) || std::isinf(side))
      refuse("the box's side along {} is {}, and must be positive", "xyz"[axis], side);
    ++axis;
  }
  expect_one_kind(frame, choice.ignore_types);
  sort_by_id(frame);
  // So that the same atoms have the same key, however they were saved.
  if (std::ranges::all_of(frame.velocity, [](double speed) { return speed == 0; })) frame.velocity.clear();
  if (!frame.ids.empty() && frame.ids.front() == 1 && frame.ids.back() == static_cast<double>(frame.ids.size()))
    frame.ids.clear();
  return std::move(static_cast<AtomFile&>(frame));
}

AtomFile read_atoms(const fs::path& path, const AtomChoice& choice) {
  const std::string bytes = read_file(path, kMaxAtomFileBytes);
  return within(path.string(), [&] { return parse_atoms(bytes, choice); });
}

}  // namespace sim::client
