#include "client/formats/mesh_parts.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <utility>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim::client {
namespace {

std::array<int, mesh::kMaxCorners> sorted_corners(mesh::Corners corners) {
  std::array<int, mesh::kMaxCorners> sorted{};
  sorted.fill(-1);
  std::ranges::copy(corners, sorted.begin());
  std::ranges::sort(sorted);
  return sorted;
}

std::vector<bool> find_repeats(const mesh::Elements& elements) {
  // The sum of the corners' cubes settles nearly every comparison without a look at the elements.
  using SumAndIndex = std::pair<std::uint64_t, int>;
  std::vector<SumAndIndex> order(elements.size());
  for (int index = 0; index < elements.size(); ++index) {
    order[index].second = index;
    for (const std::uint64_t corner : elements[index]) order[index].first += corner * corner * corner;
  }
  const auto compare = [&](const SumAndIndex& a, const SumAndIndex& b) {
    if (a.first != b.first) return a.first <=> b.first;
    return sorted_corners(elements[a.second]) <=> sorted_corners(elements[b.second]);
  };
  std::ranges::sort(order, [&](const SumAndIndex& a, const SumAndIndex& b) {
    const std::strong_ordering ordering = compare(a, b);
    return std::is_eq(ordering) ? a.second < b.second : std::is_lt(ordering);
  });
  std::vector<bool> repeats(order.size());
  for (std::size_t place = 1; place < order.size(); ++place)
    repeats[order[place].second] = std::is_eq(compare(order[place - 1], order[place]));
  return repeats;
}

}  // namespace

void check_mesh_count(std::int64_t count, std::string_view things) {
  if (count < 0) refuse("there cannot be {} {}", count, things);
  if (count > mesh::kMaxCount) refuse("{} {} are more than the limit of {}", count, things, mesh::kMaxCount);
}

void check_coordinates(const mesh::Point& point) {
  for (const double coordinate : point) {
    if (!std::isfinite(coordinate)) refuse("a coordinate is {}; each must be finite", coordinate);
  }
}

void drop_repeats(mesh::Elements& elements, std::vector<std::int64_t>& numbers) {
  const std::vector<bool> repeats = find_repeats(elements);
  if (std::ranges::find(repeats, true) == repeats.end()) return;
  mesh::Elements kept;
  for (int index = 0; index < elements.size(); ++index) {
    if (repeats[index]) continue;
    numbers[kept.size()] = numbers[index];
    kept.add(elements[index]);
  }
  numbers.resize(kept.size());
  elements = std::move(kept);
}

int MeshGroups::index_of(const std::string& name) {
  const std::string text = as_utf8(name.substr(0, mesh::kMaxGroupNameBytes + 1));
  if (text.size() > mesh::kMaxGroupNameBytes)
    refuse("the group's name {} is longer than the limit of {} bytes", quote(text), mesh::kMaxGroupNameBytes);
  const auto [entry, is_new] = indices_.try_emplace(text, static_cast<int>(groups_.size()));
  if (is_new) {
    if (groups_.size() == mesh::kMaxGroups)
      refuse("the groups of faces are more than the limit of {}", mesh::kMaxGroups);
    groups_.push_back({text});
    given_names_.push_back(name);
  }
  if (given_names_[entry->second] != name) refuse("two groups' names read as {}; save the file as UTF-8", quote(text));
  return entry->second;
}

void MeshGroups::add_face(int group, mesh::Corners corners, std::int64_t number) {
  groups_[group].faces.add(corners);
  groups_[group].face_numbers.push_back(number);
}

std::vector<mesh::Group> MeshGroups::take() && {
  std::erase_if(groups_, [](const mesh::Group& group) { return group.faces.size() == 0; });
  for (mesh::Group& group : groups_) drop_repeats(group.faces, group.face_numbers);
  return std::move(groups_);
}

}  // namespace sim::client
