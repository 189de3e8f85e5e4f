#include <algorithm>
#include <map>

#include "client/formats/atom_frames.h"
#include "kernels/core/fail.h"
#include "kernels/core/parse_number.h"
#include "kernels/core/text.h"

namespace sim::client {
namespace {

constexpr int kMostColumns = 1000;

using Entries = std::map<std::string, std::string>;

// Takes one word off the text, or whatever its quotes or brackets hold.
std::string take_word(std::string_view& text) {
  constexpr std::string_view kOpening = "\"'{[";
  constexpr std::string_view kClosing = "\"'}]";
  const std::size_t kind = kOpening.find(text.front());
  std::size_t end = 1;
  if (kind == std::string_view::npos) {
    end = std::min(text.find_first_of(" \t=", 1), text.size());
  } else {
    for (int depth = 1; end < text.size() && depth > 0; ++end) {
      if (text[end] == '\\') {
        ++end;
      } else if (text[end] == kClosing[kind] || text[end] == kOpening[kind]) {
        depth += text[end] == kClosing[kind] ? -1 : 1;
      }
    }
  }
  std::string word(text.substr(0, end));
  text.remove_prefix(word.size());
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  std::ranges::replace_if(
      word, [](char byte) { return std::string_view("\"'{}[],").find(byte) != std::string::npos; }, ' ');
  return trim(word);
}

// Keys are in lower case, and the items of a list are between spaces.
Entries parse_comment(std::string_view text) {
  Entries entries;
  while (!text.empty()) {
    const std::string key = lower_case(take_word(text));
    if (!text.starts_with('=')) continue;
    text.remove_prefix(std::min(text.find_first_not_of(" \t", 1), text.size()));
    if (!text.empty()) entries[key] = take_word(text);
  }
  return entries;
}

template <std::size_t kCount>
std::array<double, kCount> numbers_in(const std::string& list, const char* key) {
  Scanner scanner(list);
  std::array<double, kCount> numbers{};
  for (double& number : numbers) {
    if (!scanner.line_has_more()) refuse("{} needs {} numbers", key, kCount);
    number = within(key, [&] { return read_finite(scanner, "a number"); });
  }
  if (scanner.line_has_more()) refuse("{} has more than {} numbers", key, kCount);
  return numbers;
}

void read_lattice(const Entries& entries, AtomFrame& frame) {
  if (!entries.contains("lattice"))
    refuse(R"(there is no box; extended XYZ has one on its second line, such as Lattice="10 0 0 0 10 0 0 0 10")");
  const auto vectors = numbers_in<9>(entries.at("lattice"), "Lattice");
  for (std::size_t axis = 0; axis < 3; ++axis)
    frame.set_side(static_cast<int>(axis), {vectors.at(3 * axis), vectors.at(3 * axis + 1), vectors.at(3 * axis + 2)});
  if (entries.contains("origin")) frame.origin = numbers_in<3>(entries.at("origin"), "Origin");
  if (entries.contains("pbc") && lower_case(entries.at("pbc")).find_first_of("f0") != std::string::npos)
    refuse(R"(pbc is {}; only a box that is periodic, "T T T", can be simulated)", quote(as_utf8(entries.at("pbc"))));
}

struct Properties {
  std::vector<Quantity> columns;
  bool has_momenta = false;
};

Quantity column_named(const std::string& name) {
  static const std::map<std::string, Quantity> kColumns = {
      {"id", Quantity::kId},         {"species", Quantity::kElement}, {"type", Quantity::kType},
      {"z", Quantity::kType},        {"mass", Quantity::kMass},       {"masses", Quantity::kMass},
      {"pos", Quantity::kX},         {"position", Quantity::kX},      {"positions", Quantity::kX},
      {"vel", Quantity::kVx},        {"velo", Quantity::kVx},         {"velocity", Quantity::kVx},
      {"velocities", Quantity::kVx}, {"momenta", Quantity::kVx}};
  return kColumns.contains(name) ? kColumns.at(name) : Quantity::kOther;
}

// Of two columns for the same thing, the first counts.
Properties parse_properties(std::string text) {
  std::ranges::replace(text, ':', ' ');
  Properties properties;
  std::vector<Quantity>& columns = properties.columns;
  for (Scanner scanner(text); scanner.line_has_more();) {
    const std::string name = lower_case(std::string(scanner.word()));
    scanner.word();
    const int count = parse_number<int>(scanner.word()).value_or(0);
    if (count < 1 || count > kMostColumns - std::ssize(columns))
      refuse("Properties: expected NAME:TYPE:COUNT for {}, with up to {} columns in all", quote(as_utf8(name)),
             kMostColumns);
    const Quantity first = std::ranges::count(columns, column_named(name)) > 0 ? Quantity::kOther : column_named(name);
    const int needed = first >= Quantity::kX ? 3 : 1;
    if (first != Quantity::kOther && count != needed)
      refuse("Properties: {} has {} columns, not {}", name, count, needed);
    for (int index = 0; index < count; ++index)
      columns.push_back(first == Quantity::kOther ? first : along(first, index));
    properties.has_momenta = properties.has_momenta || (first == Quantity::kVx && name == "momenta");
  }
  if (std::ranges::count(columns, Quantity::kX) == 0) refuse("Properties has no pos:R:3");
  return properties;
}

void divide_by_mass(AtomFrame& frame, std::optional<double> mass) {
  if (frame.masses.size() == 1) mass = *frame.masses.begin();
  if (std::ranges::all_of(frame.velocity, [](double momentum) { return momentum == 0; })) return;
  if (frame.masses.size() > 1) refuse("it has momenta, and atoms of several masses; give velo:R:3 instead");
  if (!(mass > 0)) refuse("it has momenta but no masses; give molecular_dynamics.mass, as the file's writer had it");
  for (double& value : frame.velocity) value /= mass.value_or(1);
}

AtomFrame read_xyz_frame(Scanner& scanner, bool wanted, bool& has_momenta) {
  const std::int64_t atoms = read_atom_count(scanner);
  scanner.end_line();
  const std::string comment = scanner.whole_line();
  AtomFrame frame;
  if (!wanted) {
    skip_table(scanner, atoms);
    return frame;
  }
  if (scanner.at_end()) refuse("the file ends before its atoms; it may be cut short");
  const Entries entries = parse_comment(comment);
  read_lattice(entries, frame);
  const Properties properties =
      parse_properties(entries.contains("properties") ? entries.at("properties") : "species:S:1:pos:R:3");
  read_table(scanner, atoms, properties.columns, frame);
  has_momenta = properties.has_momenta;
  return frame;
}

}  // namespace

AtomFrame parse_xyz(Scanner& scanner, const AtomChoice& choice) {
  bool has_momenta = false;
  AtomFrame frame = choose_frame(scanner, choice.frame,
                                 [&](Scanner& at, bool wanted) { return read_xyz_frame(at, wanted, has_momenta); });
  if (has_momenta) divide_by_mass(frame, choice.mass);
  return frame;
}

}  // namespace sim::client
