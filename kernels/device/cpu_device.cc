#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>

#include "kernels/core/file.h"
#include "kernels/core/text.h"
#include "kernels/device/devices.h"

namespace sim {
namespace {

// What follows `key` on the first line that starts with it, in a file under /proc or /sys.
std::optional<std::string> read_entry(const fs::path& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return line.substr(std::min(line.find_first_not_of(" \t:", key.size()), line.size()));
  }
  return std::nullopt;
}

std::int64_t meminfo_bytes(std::string_view key) {
  return std::stoll(read_entry("/proc/meminfo", key).value_or("0")) * 1024;
}

// The tightest limit of this process's control group and its ancestors, in one hierarchy.
std::int64_t group_limit(const std::string& controller, const char* limit_file) {
  std::int64_t limit = std::numeric_limits<std::int64_t>::max();
  const std::string mark = ":" + controller + ":";
  fs::path group = "/";
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (const std::size_t at = line.find(mark); at != std::string::npos) group = line.substr(at + mark.size());
  }
  fs::path folder = fs::path("/sys/fs/cgroup") / controller;
  for (const fs::path& part : group) {
    folder /= part.relative_path();
    if (std::int64_t bytes = 0; std::ifstream(folder / limit_file) >> bytes) limit = std::min(limit, bytes);
  }
  return limit;
}

// Many clusters still have version 1.
std::int64_t memory_limit() {
  return std::min(group_limit("", "memory.max"), group_limit("memory", "memory.limit_in_bytes"));
}

}  // namespace

DeviceInfo describe_cpu() {
  const int threads = omp_get_max_threads();
  const std::string model = read_entry("/proc/cpuinfo", "model name").value_or("CPU");
  return {DeviceKind::kCpu, "cpu", fmt::format("{}, {}", model, count_of(threads, "thread")),
          std::min(meminfo_bytes("MemTotal"), memory_limit())};
}

std::int64_t free_host_bytes() { return std::min(meminfo_bytes("MemAvailable"), memory_limit()); }

}  // namespace sim
