#include "client/contest/student_files.h"

#include <algorithm>
#include <array>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/spec.h"
#include "proto/toolkit/archive.h"

namespace sim::client {
namespace {

std::vector<fs::directory_entry> without_clutter(const fs::path& folder) {
  std::vector<fs::directory_entry> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path name = entry.path().filename();
    if (!name.native().starts_with('.') && !toolkit::is_clutter(name, entry.symlink_status().type()))
      entries.push_back(entry);
  }
  std::ranges::sort(entries);
  return entries;
}

bool is_source(const fs::path& file) {
  constexpr std::array kEndings = {".c", ".cc", ".cpp", ".cxx", ".cu", ".cuh", ".h", ".hpp"};
  return std::ranges::count(kEndings, lower_case(file.extension())) > 0;
}

// Empty unless the folder has one archive and no Makefile, source or subfolder, or else only a subfolder of that kind.
fs::path wrapped_archive(const fs::path& folder) {
  const std::vector<fs::directory_entry> entries = without_clutter(folder);
  std::vector<fs::path> archives;
  for (const fs::directory_entry& entry : entries) {
    if (entry.is_symlink() || (!entry.is_directory() && is_source(entry))) return {};
    if (entry.is_directory()) return entries.size() == 1 ? wrapped_archive(entry) : fs::path();
    if (!archive_ending(entry.path().filename()).empty()) archives.push_back(entry.path());
  }
  return archives.size() == 1 && !toolkit::has_makefile(folder) ? archives.front() : fs::path();
}

Source checked_source(const std::string& stem, const std::string& ending, InputFile archive) {
  if (archive.size() == 0) refuse("the file is empty");
  if (archive.size() > toolkit::kMaxEntryBytes)
    refuse("{} is more than the limit of {}", format_size(archive.size()), format_size(toolkit::kMaxEntryBytes));
  return {shorten(as_utf8(stem), spec::kMaxNameBytes / 2) + ending, std::move(archive)};
}

}  // namespace

std::string archive_ending(const std::string& name) {
  for (const std::string_view ending :
       {".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz", ".tar.zst"}) {
    if (name.size() > ending.size() && lower_case(name).ends_with(ending))
      return name.substr(name.size() - ending.size());
  }
  return "";
}

Source open_source(const fs::path& path) {
  if (!fs::is_directory(path)) {
    InputFile archive(path);
    const std::string name = path.filename();
    const std::string ending = archive_ending(name);
    return within(path.string(), [&] {
      if (ending.empty()) refuse("give the folder that has the Makefile, or a .zip, .tar or .tar.gz of it");
      return checked_source(name.substr(0, name.size() - ending.size()), ending, std::move(archive));
    });
  }
  if (const fs::path archive = wrapped_archive(path); !archive.empty()) return open_source(archive);
  return within(path.string(), [&] {
    const Descriptor tar = memory_file();
    toolkit::pack(path, toolkit::Tree::kSource, toolkit::kMaxEntryBytes, tar.get());
    return checked_source(fs::canonical(path).filename(), ".tar", InputFile(path_of(tar)));
  });
}

ClassFolder list_class(const fs::path& folder, std::string (*ending_of)(const std::string& name)) {
  if (toolkit::has_makefile(folder))
    refuse("{} has a Makefile, so it is one student's work; leave out --all", folder.string());
  ClassFolder listed;
  for (const fs::directory_entry& entry : without_clutter(folder)) {
    const std::string name = entry.path().filename();
    const std::string ending = entry.is_directory() ? "" : ending_of(name);
    if (entry.is_symlink() || (!entry.is_directory() && ending.empty())) {
      listed.left_out.push_back(entry.path());
    } else {
      const std::string student = as_utf8(name.substr(0, name.size() - ending.size()));
      listed.work.push_back({shorten(student, spec::kMaxNameBytes - 3), entry.path()});
    }
  }
  if (listed.work.empty()) refuse("{} has no subfolder or file for any student", folder.string());
  return listed;
}

}  // namespace sim::client
