#include "proto/spec/atoms.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"
#include "proto/spec/sections.h"

namespace sim::spec {
namespace {

constexpr std::size_t kMostElementBytes = 16;
constexpr const char* kAtomsPath = "molecular_dynamics.atoms";

int count_of_atoms(double count) {
  if (count > molecular::kMaxAtoms) refuse("{:.0f} atoms are more than the limit of {}", count, molecular::kMaxAtoms);
  return static_cast<int>(count);
}

molecular::Atoms read_fcc(const v1::Atoms::Fcc& given) {
  if (given.cells_size() != 3) refuse("cells: expected 3 numbers, such as [10, 10, 10], not {}", given.cells_size());
  if (given.density() <= 0) refuse("density: must be given and positive, not {}", given.density());
  if (given.temperature() < 0) refuse("temperature: {} is negative", given.temperature());
  molecular::Atoms atoms{fmt::format("{}.fcc", kAtomsPath)};
  molecular::Fcc fcc{.temperature = given.temperature()};
  double count = 4;
  for (int axis = 0; const int cells : given.cells()) {
    if (cells < 1) refuse("cells: {} is not positive", cells);
    count *= cells;
    fcc.cells.at(axis) = cells;
    atoms.box.at(axis++) = cells * std::cbrt(4 / given.density());
  }
  atoms.count = count_of_atoms(count);
  atoms.source = fcc;
  return atoms;
}

const v1::Array& array_in(const v1::InputField& field) {
  return field.has_result() ? field.result().array() : field.array();
}

void read_atoms_box(const v1::Atoms::Arrays& given, molecular::Atoms& atoms) {
  if (given.box_size() != 3) refuse("box: expected its 3 sides, such as [10, 10, 10], not {}", given.box_size());
  if (!given.origin().empty() && given.origin_size() != 3)
    refuse("origin: expected 3 values, not {}", given.origin_size());
  if (const double side = std::ranges::min(given.box()); side <= 0) refuse("box: {} is not positive", side);
  std::ranges::copy(given.box(), atoms.box.begin());
  std::ranges::copy(given.origin(), atoms.origin.begin());
}

int count_rows(const v1::InputField& position) {
  const Shape shape(array_in(position).shape().begin(), array_in(position).shape().end());
  if (shape.size() != 2 || shape[0] < 1 || shape[1] != 3)
    refuse("position: expected an array of shape (atoms, 3), not {}", format_shape(shape));
  return count_of_atoms(static_cast<double>(shape[0]));
}

molecular::Atoms read_atom_arrays(const v1::Problem& problem) {
  const v1::Atoms::Arrays& given = problem.molecular_dynamics().atoms().arrays();
  const std::string path = fmt::format("{}.arrays", kAtomsPath);
  const auto expect_stored = [&](const v1::InputField& field, const char* name) {
    if (field.has_file()) refuse("{}.{}.file: the server opens no files; upload it, as simctl does", path, name);
    if ((!field.has_array() && !field.has_result()) || !field.map().empty())
      refuse("{}.{}: give a file, an array or a result, with no map", path, name);
  };
  expect_stored(given.position(), "position");
  if (given.has_velocity()) expect_stored(given.velocity(), "velocity");
  const std::string& file = array_in(given.position()).source();
  molecular::Atoms atoms{file.empty() ? path : fmt::format("{} ({})", kAtomsPath, shorten(file, 400))};
  const bool is_counted = is_counted_yet(problem.molecular_dynamics().atoms());
  within(atoms.label, [&] {
    read_atoms_box(given, atoms);
    atoms.count = is_counted ? count_rows(given.position()) : 1;
  });
  const InputReader reader(problem, Shape{atoms.count, 3});
  molecular::Arrays arrays{reader.initial(given.position(), path + ".position")};
  if (given.has_velocity() && is_counted) arrays.velocity = reader.initial(given.velocity(), path + ".velocity");
  if (given.has_ids() && is_counted) {
    within(path + ".ids", [&] {
      const StoredArray& ids = arrays.ids.emplace(from_message(given.ids()));
      if (ids.info.precision != Precision::kFloat64) refuse("must be FLOAT64, which holds every id");
      expect_shape(ids.info.shape, {atoms.count});
    });
  }
  atoms.source = std::move(arrays);
  return atoms;
}

}  // namespace

bool is_counted_yet(const v1::Atoms& atoms) {
  const v1::InputField& position = atoms.arrays().position();
  return !position.has_result() || position.result().has_array();
}

bool is_element(std::string_view name) {
  const auto is_allowed = [](unsigned char byte) { return byte < 0x80 && std::isalnum(byte) != 0; };
  return name.size() <= kMostElementBytes && std::ranges::all_of(name, is_allowed);
}

molecular::Atoms read_atoms(const v1::Problem& problem) {
  const v1::Atoms& given = problem.molecular_dynamics().atoms();
  if (!is_element(given.element())) {
    refuse("{}.element: {} is not up to {} letters and digits", kAtomsPath, quote(given.element()), kMostElementBytes);
  }
  switch (given.source_case()) {
    case v1::Atoms::kFcc: return within(fmt::format("{}.fcc", kAtomsPath), [&] { return read_fcc(given.fcc()); });
    case v1::Atoms::kArrays: return read_atom_arrays(problem);
    case v1::Atoms::kFile:
      refuse("{}.file: the server opens no files; upload the atoms and give `arrays`, as simctl does", kAtomsPath);
    case v1::Atoms::SOURCE_NOT_SET: break;
  }
  refuse(R"({}: give a file, arrays or fcc, such as atoms {{ file: "start.dump" }})", kAtomsPath);
}

}  // namespace sim::spec
