#include "server/sandbox/usage.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "kernels/core/file.h"

namespace sim::sandbox {
namespace {

constexpr std::int64_t kKibibyte = 1024;
constexpr std::int64_t kBytesForEachFile = 1024;  // what the kernel keeps of an empty one

using Figures = std::map<std::string, std::int64_t>;

// Those whose names are numbers. Empty if the folder has gone with its process.
std::vector<fs::path> numbered_in(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code gone;
  for (fs::directory_iterator next(folder, gone); !gone && next != fs::end(next); next.increment(gone)) {
    if (std::isdigit(next->path().filename().native().front()) != 0) paths.push_back(next->path());
  }
  return paths;
}

// The lines "Name: 123" of a file in /proc.
Figures read_figures(const fs::path& path) {
  Figures figures;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (const std::size_t colon = line.find(':'); colon != std::string::npos)
      figures[line.substr(0, colon)] = std::strtoll(&line[colon + 1], nullptr, 10);
  }
  return figures;
}

struct Process {
  fs::path folder;
  Figures status;
};

// A process whose first thread has ended shows its memory only under the others.
Process look_at(const fs::path& folder) {
  Process process{folder, read_figures(folder / "status")};
  if (process.status.contains("VmRSS") || process.status["Threads"] < 2) return process;
  const std::vector<fs::path> threads = numbered_in(folder / "task");
  return threads.empty() ? process : Process{threads.back(), read_figures(threads.back() / "status")};
}

// Of memfd_create's files, which take memory whether they are mapped or not. CUDA needs that call.
std::int64_t bytes_in_memory_files(const std::vector<Process>& processes) {
  std::map<ino_t, std::int64_t> files;
  for (const Process& process : processes) {
    for (const fs::path& descriptor : numbered_in(process.folder / "fd")) {
      std::error_code closed;
      struct stat status{};
      if (fs::read_symlink(descriptor, closed).native().starts_with("/memfd:") &&
          ::stat(descriptor.c_str(), &status) == 0)
        files[status.st_ino] = status.st_blocks * S_BLKSIZE;
    }
  }
  return std::accumulate(files.begin(), files.end(), std::int64_t{0},
                         [](std::int64_t sum, const auto& file) { return sum + file.second; });
}

// Splitting the pages that processes share means a walk through all of them, which would slow the program.
std::int64_t memory_of(std::vector<Process>& processes, bool split_shared_pages) {
  std::int64_t own = 0;
  std::int64_t shared = 0;
  for (auto& [folder, status] : processes) {
    Figures split = split_shared_pages ? read_figures(folder / "smaps_rollup") : Figures();
    const bool is_split = split.contains("Pss_Shmem");
    const std::int64_t mapped = is_split ? split["Pss_Shmem"] : status["RssShmem"];
    own += (is_split ? split["Pss"] : status["VmRSS"]) - mapped + status["VmSwap"] + status["VmPTE"];
    shared += mapped;
  }
  return own * kKibibyte + std::max(shared * kKibibyte, bytes_in_memory_files(processes));
}

std::int64_t bytes_on_disk() {
  std::uint64_t bytes = 0;
  for (const char* folder : kScratchFolders) {
    struct statvfs usage{};
    if (::statvfs(folder, &usage) != 0) fail_with_errno(folder);
    bytes += (usage.f_blocks - usage.f_bfree) * usage.f_frsize + (usage.f_files - usage.f_ffree) * kBytesForEachFile;
  }
  return static_cast<std::int64_t>(bytes);
}

}  // namespace

Breach find_breach(const Limits& limits) {
  std::vector<Process> processes;
  std::int64_t threads = 0;
  for (const fs::path& folder : numbered_in("/proc")) {
    if (folder.filename() != "1") threads += processes.emplace_back(look_at(folder)).status["Threads"];
  }
  if (threads > limits.processes) return Breach::kProcesses;
  if (bytes_on_disk() > limits.disk_bytes) return Breach::kDisk;
  const bool past = memory_of(processes, false) > limits.memory_bytes &&
                    (processes.size() == 1 || memory_of(processes, true) > limits.memory_bytes);
  return past ? Breach::kMemory : Breach::kNone;
}

}  // namespace sim::sandbox
