// Which of a student's files count.

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <vector>

#include "proto/toolkit/archive.h"
#include "proto/toolkit/embedded.h"

namespace sim::toolkit {
namespace {

bool is_hidden_name(const fs::path& name) { return name.native().starts_with('.') || name == "__MACOSX"; }

fs::path top_of(fs::path folder) {
  while (!has_makefile(folder)) {
    std::vector<fs::path> subfolders;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (entry.is_directory()) subfolders.push_back(entry.path());
    }
    if (subfolders.size() != 1) break;
    folder = subfolders.front();
  }
  return folder;
}

}  // namespace

bool is_clutter(const fs::path& relative, fs::file_type type) {
  constexpr std::array kPatterns = {"._*", "ans[0-9][0-9][0-9].dat", "*.bmp", "*.o", "libgpucapi.so*"};
  const fs::path name = relative.filename();
  if (std::ranges::any_of(relative.parent_path(), is_hidden_name)) return true;
  if (type != fs::file_type::regular && is_hidden_name(name)) return true;
  return type != fs::file_type::directory &&
         std::ranges::any_of(kPatterns, [&](const char* pattern) { return ::fnmatch(pattern, name.c_str(), 0) == 0; });
}

bool is_stale_program(const fs::path& file) {
  if (file.filename() != "main" || !fs::is_regular_file(fs::symlink_status(file))) return false;
  std::string magic(4, ' ');
  std::ifstream(file).read(magic.data(), std::ssize(magic));
  return magic == "\177ELF" || magic == "\xcf\xfa\xed\xfe";  // the latter is macOS's
}

bool has_makefile(const fs::path& folder) {
  return std::ranges::any_of(std::array{"Makefile", "makefile", "GNUmakefile"},
                             [&](const char* name) { return fs::exists(fs::symlink_status(folder / name)); });
}

fs::path arrange_source(const fs::path& folder) {
  const fs::path top = top_of(folder);
  const Files library = library_files();
  std::vector<fs::path> files{fs::recursive_directory_iterator(top), {}};
  for (const auto& entry : library) files.push_back(top / entry.first);
  for (const fs::path& file : files) {
    if (is_stale_program(file)) fs::remove(file);
    if (const auto own = library.find(file.filename()); own != library.end()) write_file(file, own->second);
  }
  return top;
}

}  // namespace sim::toolkit
