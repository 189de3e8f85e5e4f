#pragma once

namespace sim::client {

/// What to write beside the .npy files.
struct ExportFormats {
  bool vtk = false;
  bool hdf5 = false;
};

}  // namespace sim::client
