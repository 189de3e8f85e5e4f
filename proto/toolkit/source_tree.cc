// Which of a student's files count.

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>
#include <vector>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/toolkit/archive.h"
#include "proto/toolkit/embedded.h"

namespace sim::toolkit {
namespace {

bool is_hidden_name(const fs::path& name) { return name.native().starts_with('.') || name == "__MACOSX"; }

std::vector<fs::path> subfolders_of(const std::vector<fs::path>& folders) {
  std::vector<fs::path> subfolders;
  for (const fs::path& folder : folders) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (entry.is_directory()) subfolders.push_back(entry.path());
    }
  }
  std::ranges::sort(subfolders);
  return subfolders;
}

// Without a Makefile, the first that has anything but one subfolder.
fs::path top_of(const fs::path& folder) {
  fs::path unwrapped = folder;
  for (std::vector<fs::path> level = {folder}; !level.empty(); level = subfolders_of(level)) {
    std::vector<fs::path> found;
    std::ranges::copy_if(level, std::back_inserter(found), has_makefile);
    if (found.size() == 1) return found.front();
    if (found.size() > 1) {
      refuse("both {} and {} have a Makefile; send only one of them",
             quote(found[0].lexically_relative(folder).string()), quote(found[1].lexically_relative(folder).string()));
    }
    if (level.front().parent_path() == unwrapped && std::distance(fs::directory_iterator(unwrapped), {}) == 1)
      unwrapped = level.front();
  }
  return unwrapped;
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

bool is_compiled(const fs::path& file) {
  if (library_files().contains(file.filename()) || !fs::is_regular_file(fs::symlink_status(file))) return false;
  std::string magic(4, ' ');
  std::ifstream(file).read(magic.data(), std::ssize(magic));
  return magic == "\177ELF" || magic == "!<ar" || magic == "\xcf\xfa\xed\xfe";  // the last is macOS's
}

std::string list_folder(const fs::path& folder) {
  constexpr std::size_t kMostBytes = 300;
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    names.insert(entry.path().filename().string() + (entry.is_directory() ? "/" : ""));
  return printable(shorten(fmt::to_string(fmt::join(names, ", ")), kMostBytes));
}

bool has_makefile(const fs::path& folder) {
  return std::ranges::any_of(std::array{"Makefile", "makefile", "GNUmakefile"},
                             [&](const char* name) { return fs::exists(fs::symlink_status(folder / name)); });
}

fs::path arrange_source(const fs::path& folder) {
  fs::path top = top_of(folder);
  const Files library = library_files();
  std::vector<fs::path> files{fs::recursive_directory_iterator(folder), {}};
  for (const auto& entry : library) files.push_back(top / entry.first);
  for (const fs::path& file : files) {
    if (is_compiled(file)) fs::remove(file);
    if (const auto own = library.find(file.filename()); own != library.end()) write_file(file, own->second);
  }
  return top;
}

}  // namespace sim::toolkit
