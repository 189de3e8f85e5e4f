#pragma once

// A reader for each format. Their refusals give the cause, and leave it to the caller to name the file.

#include <string>
#include <vector>

#include "client/formats/array_format.h"
#include "client/simfiles/spool.h"

namespace sim::simfiles {

/// With the reader for its ending, and with row 0 at the lowest y.
void decode(const fs::path& path, const client::ArrayChoice& choice, Spool& spool);

void read_npy(const fs::path& path, Spool& spool);
void read_npz(const fs::path& path, const std::string& dataset, Spool& spool);
void read_hdf5(const fs::path& path, const std::string& dataset, Spool& spool);
/// A PNG or TIFF file, or a folder of them.
void read_images(const fs::path& path, const Shape& grid, Spool& spool);
void read_table(const fs::path& path, const Shape& grid, Spool& spool);

/// `wanted` or, if that is empty, the only one.
std::string choose_dataset(const std::vector<std::string>& names, const std::string& wanted);

/// Pictures and tables do not say how many axes they have. This is `grid` if only sides of 1 differ, and else `shape`.
Shape fit_to_grid(const Shape& shape, const Shape& grid);

}  // namespace sim::simfiles
