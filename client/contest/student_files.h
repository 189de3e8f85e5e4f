#pragma once

// What students hand in.

#include <string>
#include <vector>

#include "kernels/core/file.h"

namespace sim::client {

/// An entry as one archive.
struct Source {
  std::string file_name;
  InputFile archive;
};

/// Packs a folder, unless it only wraps an archive, as course systems' downloads do. An archive is never opened here.
/// Refuses what is too large, and a file that is no archive by its name.
Source open_source(const fs::path& path);

/// ".zip", ".tar.gz" and so on, as the name spells it. Empty if it is none of those.
std::string archive_ending(const std::string& name);

struct StudentWork {
  std::string student;
  fs::path path;
};

struct ClassFolder {
  std::vector<StudentWork> work;  ///< by name
  std::vector<fs::path> left_out;
};

/// A student for each subfolder, and for each file whose name `ending_of` gives an ending. Links are left out.
ClassFolder list_class(const fs::path& folder, std::string (*ending_of)(const std::string& name));

}  // namespace sim::client
