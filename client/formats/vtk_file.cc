#include "client/formats/vtk_file.h"

#include <fmt/format.h>

#include <bit>

#include "kernels/core/text.h"

namespace sim::client {
namespace {

static_assert(std::endian::native == std::endian::little);

// ParaView takes only three components for a vector.
template <class Real>
void write_with_z(OutputFile& file, ArraySource& pairs) {
  std::vector<Real> padded;
  for_each_run<Real>(pairs, [&](std::int64_t index, std::span<const Real> values) {
    padded.clear();
    for (const Real value : values) {
      padded.push_back(value);
      if (index++ % 2 == 1) padded.push_back(0);
    }
    file.write(std::as_bytes(std::span(padded)));
  });
}

std::string format_vtk_header(const VtkDataset& dataset) {
  std::string xml = fmt::format(R"(<?xml version="1.0"?>
<VTKFile type="{0}" version="1.0" byte_order="LittleEndian" header_type="UInt64">
<{0}{1}>
<Piece{2}>
)",
                                dataset.type, dataset.attributes, dataset.piece_attributes);
  std::int64_t offset = 0;
  for (const VtkSection& section : dataset.sections) {
    // ParaView colours by the active scalars at once.
    const auto first = std::ranges::find(section.arrays, 1, &VtkArray::components);
    const bool has_scalars = std::string_view(section.tag).ends_with("Data") && first != section.arrays.end();
    xml += fmt::format("<{}{}>\n", section.tag, has_scalars ? " Scalars=\"" + escape_xml(first->name) + "\"" : "");
    for (const VtkArray& array : section.arrays) {
      xml += fmt::format("<DataArray Name=\"{}\" type=\"{}\"{} format=\"appended\" offset=\"{}\"/>\n",
                         escape_xml(array.name), array.type, array.components == 3 ? " NumberOfComponents=\"3\"" : "",
                         offset);
      offset += std::int64_t{sizeof(array.bytes)} + array.bytes;
    }
    xml += fmt::format("</{}>\n", section.tag);
  }
  return xml + fmt::format("</Piece>\n</{}>\n<AppendedData encoding=\"raw\">\n_", dataset.type);
}

}  // namespace

std::string escape_xml(std::string_view text) {
  std::string escaped;
  for (const char byte : printable(as_utf8(text))) {
    switch (byte) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      default: escaped += byte;
    }
  }
  return escaped;
}

VtkArray vtk_scalars(std::string name, ArraySource& field) {
  return {std::move(name), field.info().precision == Precision::kFloat32 ? "Float32" : "Float64", 1,
          field.info().bytes(), [&field](OutputFile& file) {
            for_each_chunk(field,
                           [&](std::int64_t /*offset*/, std::span<const std::byte> bytes) { file.write(bytes); });
          }};
}

VtkArray vtk_vectors(std::string name, ArraySource& field) {
  VtkArray array = vtk_scalars(std::move(name), field);
  array.components = 3;
  if (field.info().shape.at(1) == 3) return array;
  array.bytes = array.bytes / 2 * 3;
  array.write = [&field](OutputFile& file) {
    with_real(field.info().precision, [&]<class Real>(Real) { write_with_z<Real>(file, field); });
  };
  return array;
}

void write_vtk(const fs::path& path, const VtkDataset& dataset) {
  OutputFile file(OutputFile::draft_beside(path));
  file.write(format_vtk_header(dataset));
  for (const VtkSection& section : dataset.sections) {
    for (const VtkArray& array : section.arrays) {
      file.write(std::as_bytes(std::span(&array.bytes, 1)));
      array.write(file);
    }
  }
  file.write("\n</AppendedData>\n</VTKFile>\n");
  file.publish(path);
}

}  // namespace sim::client
