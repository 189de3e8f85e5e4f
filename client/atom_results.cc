#include "client/atom_results.h"

#include <fmt/format.h>

#include "client/formats/xyz_writer.h"
#include "kernels/field/npy.h"
#include "proto/spec/spec.h"

namespace sim::client {

AtomResults::AtomResults(const v1::Problem& problem, const rpc::RemoteArrays& server, fs::path folder)
    : model_(std::get<molecular::Problem>(spec::interpret(problem).model)),
      ids_(read_ids(model_.atoms, [&](const StoredArray& array) { return server.open(array); })),
      element_(problem.molecular_dynamics().atoms().element()),
      folder_(std::move(folder)) {
  if (element_.empty()) element_ = "Ar";
}

FieldSet AtomResults::fields_at(std::optional<std::int64_t> step) const {
  return open_fields_at(folder_, result_shapes_of(model_), step);
}

std::optional<fs::path> AtomResults::write_frame(std::optional<std::int64_t> step, std::int64_t at_step) const {
  const FieldSet fields = fields_at(step);
  if (!fields.contains("position")) return std::nullopt;
  fs::path path = file_at_step(folder_, kAtomsStem, step).replace_extension(".xyz");
  write_xyz(path, {model_, ids_, element_, {at_step, model_.time.time_at(at_step)}}, fields);
  return path;
}

std::optional<fs::path> AtomResults::write_rdf_table(std::optional<std::int64_t> step) const {
  const FieldSet fields = fields_at(step);
  if (!fields.contains("rdf")) return std::nullopt;
  std::vector<double> values(model_.rdf.count);
  read_values(*fields.at("rdf"), 0, std::span(values));
  const double others_a_volume = (model_.atoms.count - 1) / model_.atoms.volume();
  std::string text = "r,g,neighbours\n";
  double neighbours = 0;
  for (int bin = 0; bin < model_.rdf.count; ++bin) {
    neighbours += values[bin] * others_a_volume * model_.rdf.volume_of(bin);
    text += fmt::format("{:.10g},{:.10g},{:.10g}\n", (bin + 0.5) * model_.rdf.width(), values[bin], neighbours);
  }
  fs::path path = file_at_step(folder_, "rdf", step).replace_extension(".csv");
  write_file(path, text);
  return path;
}

}  // namespace sim::client
