#include "client/formats/vtk_file.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <bit>

#include "client/formats/xml.h"

namespace sim::client {
namespace {

static_assert(std::endian::native == std::endian::little);

// ParaView takes only three components for a vector.
template <class Real>
void write_with_z(const ByteSink& put, ArraySource& pairs) {
  std::vector<Real> padded;
  for_each_run<Real>(pairs, [&](std::int64_t index, std::span<const Real> values) {
    padded.clear();
    for (const Real value : values) {
      padded.push_back(value);
      if (index++ % 2 == 1) padded.push_back(0);
    }
    put(std::as_bytes(std::span(padded)));
  });
}

// Its length and then its values, as one run of base64.
void write_encoded(OutputFile& file, const VtkArray& array) {
  constexpr std::size_t kBytesAtOnce = 3 << 16;  // with no padding
  std::vector<unsigned char> plain;
  std::vector<unsigned char> encoded(kBytesAtOnce / 3 * 4 + 1);
  const auto flush = [&] {
    const int count = EVP_EncodeBlock(encoded.data(), plain.data(), static_cast<int>(plain.size()));
    file.write(std::as_bytes(std::span(encoded).first(count)));
    plain.clear();
  };
  const ByteSink put = [&](std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
      const std::size_t count = std::min(bytes.size(), kBytesAtOnce - plain.size());
      plain.resize(plain.size() + count);
      copy_bytes(bytes, std::as_writable_bytes(std::span(plain).last(count)));
      bytes = bytes.subspan(count);
      if (plain.size() == kBytesAtOnce) flush();
    }
  };
  put(std::as_bytes(std::span(&array.bytes, 1)));
  array.write(put);
  flush();
}

void write_section(OutputFile& file, const VtkSection& section) {
  // ParaView colours by the active scalars at once.
  const auto first = std::ranges::find(section.arrays, 1, &VtkArray::components);
  const bool has_scalars = std::string_view(section.tag).ends_with("Data") && first != section.arrays.end();
  file.write(fmt::format("<{}{}>\n", section.tag, has_scalars ? " Scalars=\"" + xml_text(first->name) + "\"" : ""));
  for (const VtkArray& array : section.arrays) {
    file.write(fmt::format(R"(<DataArray Name="{}" type="{}"{} format="binary">)", xml_text(array.name), array.type,
                           array.components == 3 ? R"( NumberOfComponents="3")" : ""));
    write_encoded(file, array);
    file.write("</DataArray>\n");
  }
  file.write(fmt::format("</{}>\n", section.tag));
}

}  // namespace

VtkArray vtk_scalars(std::string name, ArraySource& field) {
  return {std::move(name), field.info().precision == Precision::kFloat32 ? "Float32" : "Float64", 1,
          field.info().bytes(), [&field](const ByteSink& put) {
            for_each_chunk(field, [&](std::int64_t /*offset*/, std::span<const std::byte> bytes) { put(bytes); });
          }};
}

VtkArray vtk_vectors(std::string name, ArraySource& field) {
  VtkArray array = vtk_scalars(std::move(name), field);
  array.components = 3;
  if (field.info().shape.at(1) == 3) return array;
  array.bytes = array.bytes / 2 * 3;
  array.write = [&field](const ByteSink& put) {
    with_real(field.info().precision, [&]<class Real>(Real) { write_with_z<Real>(put, field); });
  };
  return array;
}

void write_vtk(const fs::path& path, const VtkDataset& dataset) {
  OutputFile file(OutputFile::draft_beside(path));
  file.write(fmt::format(R"(<?xml version="1.0"?>
<VTKFile type="{0}" version="1.0" byte_order="LittleEndian" header_type="UInt64">
<{0}{1}>
<Piece{2}>
)",
                         dataset.type, dataset.attributes, dataset.piece_attributes));
  for (const VtkSection& section : dataset.sections) write_section(file, section);
  file.write(fmt::format("</Piece>\n</{}>\n</VTKFile>\n", dataset.type));
  file.publish(path);
}

}  // namespace sim::client
