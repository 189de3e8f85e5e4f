#include "client/sweep.h"

#include <algorithm>

#include "client/overrides.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/groups.h"

namespace sim::client {
namespace {

bool is_quote(char byte) { return byte == '"' || byte == '\''; }

// Where the value that starts at `first` ends.
std::size_t end_of_value(const std::string& list, std::size_t first) {
  constexpr std::string_view kOpening = "([{";
  constexpr std::string_view kClosing = ")]}";
  std::string awaited;
  std::size_t at = first;
  for (; at < list.size() && (list[at] != ',' || !awaited.empty()); ++at) {
    const char byte = list[at];
    if (awaited.ends_with(byte)) {
      awaited.pop_back();
    } else if (!awaited.empty() && is_quote(awaited.back())) {
      if (byte == '\\') ++at;
    } else if (is_quote(byte)) {
      awaited += byte;
    } else if (const std::size_t kind = kOpening.find(byte); kind != std::string::npos) {
      awaited += kClosing[kind];
    } else if (kClosing.find(byte) != std::string::npos) {
      refuse("a {} closes nothing; put quotes around a value that has one", byte);
    }
  }
  if (!awaited.empty()) refuse("a closing {} is missing", awaited.back());
  return at;
}

std::string unquoted(const std::string& value) {
  const bool quoted = value.size() >= 2 && is_quote(value.front()) && value.back() == value.front();
  return quoted ? value.substr(1, value.size() - 2) : value;
}

v1::SubmitGroupRequest::Header header_for(const std::vector<SweepAxis>& axes) {
  v1::SubmitGroupRequest::Header header;
  double size = 1;
  for (const SweepAxis& axis : axes) {
    size *= static_cast<double>(axis.values.size());
    for (const std::string& path : axis.paths) {
      if (std::ranges::count(header.paths(), path) > 0)
        refuse("--sweep {}: it is swept twice; list its values in one --sweep", path);
      header.add_paths(path);
    }
    for (const auto& [column, texts] : axis.notes) header.add_paths(column);
  }
  if (size > spec::kMaxGroupJobs)
    refuse("--sweep: {:.0f} jobs are more than the limit of {} for a group", size, spec::kMaxGroupJobs);
  header.set_size(static_cast<int>(size));
  return header;
}

}  // namespace

SweepAxis parse_sweep(const std::string& text) {
  return within("--sweep " + shorten(as_utf8(text), 120), [&] {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) refuse("expected PATH=A,B,..., such as parameters.rho=1,2,5");
    if (as_utf8(text) != text) refuse("the text is not UTF-8");
    SweepAxis axis{{trim(text.substr(0, equals))}, {}};
    for (std::size_t first = equals + 1; first <= text.size();) {
      const std::size_t end = end_of_value(text, first);
      const std::string value = trim(text.substr(first, end - first));
      if (value.empty()) refuse("value {} is empty", axis.values.size() + 1);
      axis.values.push_back(unquoted(value));
      first = end + 1;
    }
    return axis;
  });
}

v1::SubmitGroupRequest expand_sweep(const v1::Problem& problem, const std::vector<SweepAxis>& axes) {
  v1::SubmitGroupRequest group;
  const int size = (*group.mutable_header() = header_for(axes)).size();
  if (problem.ByteSizeLong() * size > spec::kMaxGroupBytes)
    refuse("--sweep: a group's problems may take {}; split it up", format_size(spec::kMaxGroupBytes));
  for (int index = 0; index < size; ++index) {
    v1::SubmitGroupRequest::Member& member = *group.add_members();
    *member.mutable_problem() = problem;
    std::size_t stride = size;
    for (const SweepAxis& axis : axes) {
      stride /= axis.values.size();
      const std::size_t place = index / stride % axis.values.size();
      const std::string& value = axis.values[place];
      for (const auto& [column, texts] : axis.notes) (*member.mutable_settings())[column] = texts.at(place);
      for (const std::string& path : axis.paths) {
        apply_override(*member.mutable_problem(), fmt::format("{}={}", path, value), "--sweep");
        (*member.mutable_settings())[path] = value;
      }
    }
  }
  return group;
}

}  // namespace sim::client
