#include "client/formats/xyz_writer.h"

#include <fmt/format.h>

#include <vector>

namespace sim::client {
namespace {

constexpr std::int64_t kRowsAtOnce = 4096;

template <class Real>
void write_rows(OutputFile& file, const XyzHeading& heading, const std::vector<ArraySource*>& vectors) {
  const std::int64_t atoms = heading.problem.atoms.count;
  std::vector<std::vector<Real>> runs(vectors.size());
  for (std::int64_t first = 0; first < atoms; first += kRowsAtOnce) {
    const std::int64_t rows = std::min(kRowsAtOnce, atoms - first);
    for (std::size_t index = 0; index < runs.size(); ++index) {
      runs[index].resize(3 * rows);
      read_values(*vectors[index], 3 * first, std::span(runs[index]));
    }
    fmt::memory_buffer text;
    for (std::int64_t row = 0; row < rows; ++row) {
      text.append(heading.element);
      for (const std::vector<Real>& run : runs)
        fmt::format_to(fmt::appender(text), " {} {} {}", run[3 * row], run[3 * row + 1], run[3 * row + 2]);
      fmt::format_to(fmt::appender(text), " {}\n", heading.ids.of(first + row));
    }
    file.write(std::string_view(text.data(), text.size()));
  }
}

}  // namespace

void write_xyz(const fs::path& path, const XyzHeading& heading, const FieldSet& fields) {
  std::vector<ArraySource*> vectors;
  std::string properties = "species:S:1";
  for (const auto& [field, column] : {std::pair{"position", "pos"}, {"velocity", "velo"}, {"force", "forces"}}) {
    if (!fields.contains(field)) continue;
    vectors.push_back(fields.at(field).get());
    properties += fmt::format(":{}:R:3", column);
  }
  const molecular::Atoms& atoms = heading.problem.atoms;
  OutputFile file(OutputFile::draft_beside(path));
  file.write(fmt::format(
      "{}\nLattice=\"{} 0 0 0 {} 0 0 0 {}\" Origin=\"{} {} {}\" Properties={}:id:I:1 pbc=\"T T T\" Step={} Time={}\n",
      atoms.count, atoms.box[0], atoms.box[1], atoms.box[2], atoms.origin[0], atoms.origin[1], atoms.origin[2],
      properties, heading.at.step, heading.at.time));
  with_real(vectors.front()->info().precision, [&]<class Real>(Real) { write_rows<Real>(file, heading, vectors); });
  file.publish(path);
}

}  // namespace sim::client
