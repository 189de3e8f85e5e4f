#include <array>
#include <bit>
#include <climits>

#include "client/simfiles/hdf5.h"
#include "client/simfiles/readers.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim::simfiles {
namespace {

bool is_dataset(hid_t file, const char* name) {
  const hid_t object = H5Oopen(file, name, H5P_DEFAULT);
  return object >= 0 && H5Iget_type(Hdf5Object(object)) == H5I_DATASET;
}

std::vector<std::string> datasets_in(hid_t file) {
  std::vector<std::string> links;
  const auto keep = [](hid_t /*group*/, const char* name, const H5L_info_t* link, void* list) -> herr_t {
    if (link->type == H5L_TYPE_HARD) static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  checked(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, keep, &links));
  std::erase_if(links, [&](const std::string& name) { return !is_dataset(file, name.c_str()); });
  return links;
}

// h5py stores bools as an enumeration.
ItemType item_type_of(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_ENUM) return item_type_of(Hdf5Object(H5Tget_super(type)));
  const int bytes = static_cast<int>(std::bit_ceil(std::min<std::size_t>(H5Tget_size(type), 8)));
  if (kind == H5T_FLOAT) return {'f', std::max(bytes, 4)};
  if (kind == H5T_INTEGER) return {H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i', bytes};
  const char* held = kind == H5T_STRING ? "text" : "other things";
  if (kind == H5T_COMPOUND) held = "complex numbers or records";
  refuse("holds {}; expected floats, integers or bools", held);
}

Shape shape_of(hid_t dataset) {
  const Hdf5Object space(H5Dget_space(dataset));
  if (H5Sget_simple_extent_type(space) == H5S_NULL) refuse("is empty");
  std::vector<hsize_t> sides(checked(H5Sget_simple_extent_ndims(space)));
  checked(H5Sget_simple_extent_dims(space, sides.data(), nullptr));
  return {sides.begin(), sides.end()};
}

void expect_readable(hid_t dataset) {
  const Hdf5Object settings(H5Dget_create_plist(dataset));
  for (int index = 0; index < H5Pget_nfilters(settings); ++index) {
    std::array<char, 64> name{};
    std::size_t parameters = 0;
    const H5Z_filter_t filter =
        H5Pget_filter2(settings, index, nullptr, &parameters, nullptr, name.size() - 1, name.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    refuse("is compressed with {}, filter {}; save it with gzip, or name that filter's folder in HDF5_PLUGIN_PATH",
           quote(name.data()), filter);
  }
  if (H5Aexists(dataset, "scale_factor") > 0 || H5Aexists(dataset, "add_offset") > 0)
    refuse("has a scale_factor or add_offset, which some programs apply and others do not; save the unpacked values");
}

// The library gives the fill value for all that is missing.
void expect_stored(hid_t dataset, const fs::path& file) {
  const Hdf5Object settings(H5Dget_create_plist(dataset));
  std::size_t sources = 0;
  if (H5Pget_layout(settings) == H5D_VIRTUAL) checked(H5Pget_virtual_count(settings, &sources));
  for (std::size_t index = 0; index < sources; ++index) {
    std::array<char, PATH_MAX> name{};
    checked(H5Pget_virtual_filename(settings, index, name.data(), name.size()));
    const fs::path source = name.data();
    if (!fs::exists(file.parent_path() / source) && !fs::exists(file.parent_path() / source.filename()))
      refuse("is virtual, and its source {} is missing", quote(source.string()));
  }
  H5D_fill_value_t fill{};
  checked(H5Pfill_value_defined(settings, &fill));
  if (sources == 0 && fill != H5D_FILL_VALUE_USER_DEFINED && H5Dget_storage_size(dataset) == 0)
    refuse("was created, but its values were never written");
}

// As netCDF marks them.
void expect_none_missing(hid_t dataset, ItemType type, std::span<const std::byte> values) {
  if (H5Aexists(dataset, "_FillValue") <= 0) return;
  const Hdf5Object attribute(H5Aopen(dataset, "_FillValue", H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(Hdf5Object(H5Aget_space(attribute))) != 1) return;
  std::vector<std::byte> mark(type.bytes);
  checked(H5Aread(attribute, native_type(type), mark.data()));
  for (std::size_t at = 0; at < values.size(); at += mark.size()) {
    if (std::ranges::equal(values.subspan(at, mark.size()), mark))
      refuse("has its _FillValue, which marks a missing value, in cell {}", at / mark.size());
  }
}

}  // namespace

void read_hdf5(const fs::path& path, const std::string& dataset, Spool& spool) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const Hdf5Object file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  const bool is_there = !dataset.empty() && is_dataset(file, dataset.c_str());
  const std::string name = is_there ? dataset : choose_dataset(datasets_in(file), dataset);
  within(quote(name), [&] {
    const Hdf5Object values(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
    const ItemType type = item_type_of(Hdf5Object(H5Dget_type(values)));
    expect_readable(values);
    const std::span<std::byte> room = spool.start(type, shape_of(values));
    if (room.empty()) return;
    expect_stored(values, path);
    checked(H5Dread(values, native_type(type), H5S_ALL, H5S_ALL, H5P_DEFAULT, room.data()));
    expect_none_missing(values, type, room);
  });
}

}  // namespace sim::simfiles
