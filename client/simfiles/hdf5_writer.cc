#include <nlohmann/json.hpp>

#include "client/simfiles/hdf5.h"
#include "kernels/core/fail.h"

namespace sim::simfiles {
namespace {

constexpr std::int64_t kBytesAtOnce = 4 << 20;

void receive(std::FILE* input, void* bytes, std::size_t count) {
  if (std::fread(bytes, 1, count, input) != count) fail(Reason::kFileError, "its contents were cut short");
}

nlohmann::json next_record(std::FILE* input) {
  std::uint64_t length = 0;
  receive(input, &length, sizeof length);
  std::string text(length, '\0');
  receive(input, text.data(), length);
  return nlohmann::json::parse(text);
}

void put_attribute(hid_t object, const std::string& name, hid_t type, hid_t space, const void* value) {
  checked(H5Awrite(Hdf5Object(H5Acreate2(object, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT)), type, value));
}

void write_attribute(hid_t object, const std::string& name, const nlohmann::json& value) {
  const Hdf5Object scalar(H5Screate(H5S_SCALAR));
  if (value.is_string()) {
    const Hdf5Object type(H5Tcopy(H5T_C_S1));
    checked(H5Tset_size(type, H5T_VARIABLE));
    checked(H5Tset_cset(type, H5T_CSET_UTF8));
    const char* text = value.get_ref<const std::string&>().c_str();
    put_attribute(object, name, type, scalar, static_cast<const void*>(&text));
  } else if (value.is_array()) {
    const auto numbers = value.get<std::vector<double>>();
    const hsize_t count = numbers.size();
    put_attribute(object, name, H5T_NATIVE_DOUBLE, Hdf5Object(H5Screate_simple(1, &count, nullptr)), numbers.data());
  } else if (value.is_number_integer()) {
    const auto number = value.get<std::int64_t>();
    put_attribute(object, name, H5T_NATIVE_INT64, scalar, &number);
  } else {
    const auto number = value.get<double>();
    put_attribute(object, name, H5T_NATIVE_DOUBLE, scalar, &number);
  }
}

void write_values(hid_t dataset, ItemType type, const Shape& shape, std::FILE* input) {
  const std::int64_t layer_bytes = value_count({shape.begin() + 1, shape.end()}) * type.bytes;
  const std::int64_t layers_at_once = std::max<std::int64_t>(1, kBytesAtOnce / std::max<std::int64_t>(1, layer_bytes));
  std::vector<std::byte> bytes(std::min(shape[0], layers_at_once) * layer_bytes);
  const Hdf5Object in_file(H5Dget_space(dataset));
  std::vector<hsize_t> start(shape.size());
  std::vector<hsize_t> count(shape.begin(), shape.end());
  for (std::int64_t layer = 0; layer < shape[0]; layer += layers_at_once) {
    start[0] = layer;
    count[0] = std::min(layers_at_once, shape[0] - layer);
    receive(input, bytes.data(), count[0] * layer_bytes);
    checked(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
    const Hdf5Object in_memory(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
    checked(H5Dwrite(dataset, native_type(type), in_memory, in_file, H5P_DEFAULT, bytes.data()));
  }
}

void write_record(hid_t file, const nlohmann::json& record, std::FILE* input) {
  const std::string name = record.at("name");
  const Hdf5Object with_parents(H5Pcreate(H5P_LINK_CREATE));
  checked(H5Pset_create_intermediate_group(with_parents, 1));
  if (record.contains("shape")) {
    const auto shape = record.at("shape").get<Shape>();
    const ItemType type{record.at("kind").get<std::string>().at(0), record.at("bytes")};
    const std::vector<hsize_t> sides(shape.begin(), shape.end());
    const Hdf5Object space(H5Screate_simple(static_cast<int>(sides.size()), sides.data(), nullptr));
    write_values(
        Hdf5Object(H5Dcreate2(file, name.c_str(), native_type(type), space, with_parents, H5P_DEFAULT, H5P_DEFAULT)),
        type, shape, input);
    return;
  }
  const Hdf5Object group(name == "/" ? H5Gopen2(file, "/", H5P_DEFAULT)
                                     : H5Gcreate2(file, name.c_str(), with_parents, H5P_DEFAULT, H5P_DEFAULT));
  for (const auto& attribute : record.at("attributes").items())
    write_attribute(group, attribute.key(), attribute.value());
}

}  // namespace

void write_hdf5(const fs::path& path, std::FILE* input) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const Hdf5Object file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
  for (auto record = next_record(input); !record.is_null(); record = next_record(input))
    write_record(file, record, input);
  checked(H5Fflush(file, H5F_SCOPE_GLOBAL));
}

}  // namespace sim::simfiles
