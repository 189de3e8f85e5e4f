#include "kernels/field/npy.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "kernels/core/fail.h"
#include "kernels/field/fortran_order.h"
#include "kernels/field/npy_header.h"

namespace sim {
namespace {

struct Bool {
  std::uint8_t byte;

  explicit operator float() const { return byte == 0 ? 0 : 1; }
};

// IEEE binary16.
struct Half {
  std::uint16_t bits;

  explicit operator float() const {
    const int exponent = bits >> 10 & 0x1f;
    const int fraction = bits & 0x3ff;
    float magnitude = std::ldexp(static_cast<float>(exponent == 0 ? 2 * fraction : 0x400 + fraction), exponent - 25);
    if (exponent == 0x1f) {
      magnitude = fraction == 0 ? std::numeric_limits<float>::infinity() : std::numeric_limits<float>::quiet_NaN();
    }
    return bits >> 15 == 0 ? magnitude : -magnitude;
  }
};

struct Decoder {
  Precision precision;
  void (*decode)(const std::byte* items, std::size_t count, std::byte* out);
};

template <class Item, class Real>
constexpr Decoder kDecoder{kPrecisionOf<Real>, [](const std::byte* items, std::size_t count, std::byte* out) {
                             for (std::size_t i = 0; i < count; ++i) {
                               Item item;
                               std::memcpy(&item, items + i * sizeof item, sizeof item);
                               const auto value = static_cast<Real>(item);
                               std::memcpy(out + i * sizeof value, &value, sizeof value);
                             }
                           }};

Decoder decoder_for(const NpyHeader& header) {
  static const std::map<std::pair<char, int>, Decoder> kDecoders = {
      {{'b', 1}, kDecoder<Bool, float>},           {{'i', 1}, kDecoder<std::int8_t, float>},
      {{'u', 1}, kDecoder<std::uint8_t, float>},   {{'i', 2}, kDecoder<std::int16_t, float>},
      {{'u', 2}, kDecoder<std::uint16_t, float>},  {{'i', 4}, kDecoder<std::int32_t, double>},
      {{'u', 4}, kDecoder<std::uint32_t, double>}, {{'i', 8}, kDecoder<std::int64_t, double>},
      {{'u', 8}, kDecoder<std::uint64_t, double>}, {{'f', 2}, kDecoder<Half, float>},
      {{'f', 4}, kDecoder<float, float>},          {{'f', 8}, kDecoder<double, double>},
      {{'f', 16}, kDecoder<long double, double>}};
  return kDecoders.at({header.kind, header.item_bytes});
}

class NpyFile : public ArraySource {
 public:
  NpyFile(InputFile file, const NpyHeader& header)
      : ArraySource({decoder_for(header).precision, header.shape}), file_(std::move(file)), header_(header) {
    if (header.fortran_order && header.shape.size() > 1)
      fortran_ = std::make_unique<FortranOrderReader>(file_, header_);
  }

  void read(std::int64_t offset, std::span<std::byte> out) override {
    const std::int64_t width = value_bytes(info().precision);
    if (header_.kind == 'f' && header_.item_bytes == width) {
      read_items(offset / width, out);
      return;
    }
    const std::size_t count = out.size() / width;
    items_.resize(count * header_.item_bytes);
    read_items(offset / width, items_);
    decoder_for(header_).decode(items_.data(), count, out.data());
  }

 private:
  // In the file's type, but in C order and little-endian.
  void read_items(std::int64_t first, std::span<std::byte> out) {
    if (fortran_) {
      fortran_->read(first, out);
    } else {
      file_.read(header_.data_offset + first * header_.item_bytes, out);
    }
    if (!header_.big_endian) return;
    for (auto item = out.begin(); item != out.end(); item += header_.item_bytes) {
      std::reverse(item, item + header_.item_bytes);
    }
  }

  InputFile file_;
  NpyHeader header_;
  std::unique_ptr<FortranOrderReader> fortran_;
  std::vector<std::byte> items_;
};

}  // namespace

std::unique_ptr<ArraySource> open_npy(const fs::path& path) {
  InputFile file(path);
  const NpyHeader header = within(path.string(), [&] { return read_npy_header(file); });
  return std::make_unique<NpyFile>(std::move(file), header);
}

void write_npy(const fs::path& path, ArraySource& source) {
  OutputFile file(OutputFile::draft_beside(path));
  file.write(format_npy_header(source.info()));
  for_each_chunk(source, [&](std::int64_t /*offset*/, std::span<const std::byte> bytes) { file.write(bytes); });
  file.publish(path);
}

std::map<std::string, fs::path> npy_files_in(const fs::path& folder) {
  std::map<std::string, fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string field = entry.path().stem().string();
    if (entry.path().extension() == ".npy" && !field.starts_with('.')) files[field] = entry.path();
  }
  return files;
}

FieldSet open_npy_folder(const fs::path& folder) {
  FieldSet fields;
  for (const auto& [field, path] : npy_files_in(folder)) fields[field] = open_npy(path);
  if (fields.empty()) refuse("{}: the folder has no .npy files", folder.string());
  return fields;
}

}  // namespace sim
