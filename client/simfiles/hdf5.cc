#include "client/simfiles/hdf5.h"

#include <string>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim::simfiles {

std::int64_t checked(std::int64_t result) {
  if (result >= 0) return result;
  std::string cause;
  const auto keep_first = [](unsigned place, const H5E_error2_t* error, void* text) -> herr_t {
    if (place == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  if (cause.find("unable to lock") != std::string::npos)
    fail(Reason::kFileError, "another program has it open for writing; close it there");
  if (cause.find("signature not found") != std::string::npos) refuse("is not an HDF5 file");
  fail(Reason::kFileError, "HDF5 says: {}", shorten(cause, 400));
}

hid_t native_type(ItemType type) {
  if (type.kind == 'f') return type.bytes == 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  const bool is_signed = type.kind == 'i';
  switch (type.bytes) {
    case 1: return is_signed ? H5T_NATIVE_INT8 : H5T_NATIVE_UINT8;
    case 2: return is_signed ? H5T_NATIVE_INT16 : H5T_NATIVE_UINT16;
    case 4: return is_signed ? H5T_NATIVE_INT32 : H5T_NATIVE_UINT32;
    default: return is_signed ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
  }
}

}  // namespace sim::simfiles
