#include "proto/spec/groups.h"

#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim::spec {

void expect_group_size(std::int64_t jobs) {
  if (jobs < 1 || jobs > kMaxGroupJobs) refuse("a group has from 1 to {} jobs, not {}", kMaxGroupJobs, jobs);
}

std::string format_index(int index, int last_index) {
  return fmt::format("{:0{}}", index, std::max<std::size_t>(std::to_string(last_index).size(), 3));
}

std::string format_settings(const SweptPaths& paths, const SweptValues& values) {
  std::string text;
  for (const std::string& path : paths) {
    if (values.contains(path))
      text += fmt::format("{}{}={}", text.empty() ? "" : ", ", path, shorten(values.at(path), 60));
  }
  return shorten(text, 300);
}

std::string describe_member(int index, const SweptPaths& paths, const SweptValues& values) {
  const std::string settings = format_settings(paths, values);
  return "job " + format_index(index) + (settings.empty() ? "" : " (" + settings + ")");
}

}  // namespace sim::spec
