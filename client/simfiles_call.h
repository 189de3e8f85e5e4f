#pragma once

// Runs the program simfiles, from the folder of this one:
//   simfiles decode FILE MOST_BYTES DATASET top|bottom|"" [GRID_SIDE...]   writes a .npy file to kSpoolDescriptor
//   simfiles write-hdf5 FILE                                               reads records from its standard input
// If it fails, it writes a reason's name, a space and a message to kReportDescriptor.

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "kernels/core/file.h"

namespace sim::client {

constexpr int kReportDescriptor = 3;
constexpr int kSpoolDescriptor = 4;

/// Must end on the thread that started it.
class SimfilesCall {
 public:
  SimfilesCall(std::vector<std::string> words, std::map<int, int> descriptors);
  SimfilesCall(const SimfilesCall&) = delete;
  SimfilesCall& operator=(const SimfilesCall&) = delete;
  ~SimfilesCall();

  /// Waits for it, and throws its error.
  void finish();

 private:
  Descriptor report_ = memory_file();
  pid_t process_;
};

}  // namespace sim::client
