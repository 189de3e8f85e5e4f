#pragma once

#include <map>
#include <memory>
#include <string>

#include "kernels/core/file.h"
#include "kernels/field/array.h"

namespace sim {

/// Opens a .npy file of any float, integer or bool type, in either byte order and either axis order.
/// Types that float32 holds exactly are read as float32, the others as float64. Memory use is bounded.
std::unique_ptr<ArraySource> open_npy(const fs::path& path);

/// Replaces the file at `path` in one step.
void write_npy(const fs::path& path, ArraySource& source);

/// The FIELD.npy files of a folder, by FIELD. Hidden files are not fields.
std::map<std::string, fs::path> npy_files_in(const fs::path& folder);

/// Opens those files. Refuses a folder that has none.
FieldSet open_npy_folder(const fs::path& folder);

}  // namespace sim
