#include <algorithm>
#include <cctype>
#include <map>

#include "client/formats/atom_frames.h"
#include "kernels/core/fail.h"
#include "kernels/core/parse_number.h"
#include "kernels/core/text.h"

namespace sim::client {
namespace {

// The columns of an atom style between the id and x. "q" is a charge, and "m" a molecule.
const std::map<std::string, std::string, std::less<>> kStyles = {{"atomic", "t"}, {"charge", "tq"},    {"bond", "mt"},
                                                                 {"angle", "mt"}, {"molecular", "mt"}, {"full", "mtq"}};

class DataReader {
 public:
  explicit DataReader(Scanner& scanner) : scanner_(scanner) {}

  void read() {
    read_title();
    while (find_line_of_values()) read_header_line();
    if (!atoms_) refuse("the header has no line such as \"4000 atoms\"");
    for (int axis = 0; axis < 3; ++axis) {
      if (!has_bounds_.at(axis)) refuse("the header has no line of the box's {0}lo {0}hi", "xyz"[axis]);
    }
    while (scanner_.find_word()) read_section();
  }

  AtomFrame finish() && {
    if (!sections_.contains("atoms")) refuse("the file has no section Atoms; it may be cut short");
    sort_by_id(frame_);
    take_velocities();
    take_coefficients();
    expect_consistent_units(units_, frame_);
    return std::move(frame_);
  }

 private:
  // write_data puts the units there. People also leave the title out.
  void read_title() {
    if (is_count_of_atoms(scanner_)) return;
    const std::string title = scanner_.whole_line();
    if (const std::size_t at = title.find("units = "); at != std::string::npos)
      units_ = Scanner(std::string_view(title).substr(at + 8), ',').word();
  }

  // Sections start with a letter.
  bool find_line_of_values() {
    if (!scanner_.find_word()) return false;
    return std::isalpha(static_cast<unsigned char>(Scanner(scanner_).word().front())) == 0;
  }

  void read_header_line() {
    Scanner values = scanner_;
    std::string name;
    while (scanner_.line_has_more()) {
      const std::string_view word = scanner_.word();
      if (std::isalpha(static_cast<unsigned char>(word.front())) != 0) name += lower_case(std::string(word)) + " ";
    }
    std::swap(values, scanner_);
    if (name == "atoms ") {
      atoms_ = read_atom_count(scanner_);
    } else if (name == "bonds " || name == "angles " || name == "dihedrals " || name == "impropers ") {
      if (scanner_.integer("a count") != 0) refuse("it has {}between atoms, and only pair forces are simulated", name);
    } else if (name == "xy xz yz ") {
      for (int tilt = 0; tilt < 3; ++tilt) read_tilt(scanner_);
    } else if (name == "avec " || name == "bvec " || name == "cvec ") {
      frame_.set_side(name[0] - 'a', read_vector(scanner_, "a side of the box"));
      has_bounds_.at(name[0] - 'a') = true;
    } else if (name == "abc origin ") {
      frame_.origin = read_vector(scanner_, "the box's origin");
    } else if (name == "xlo xhi " || name == "ylo yhi " || name == "zlo zhi ") {
      const int axis = name[0] - 'x';
      frame_.origin.at(axis) = read_finite(scanner_, "the box's low bound");
      frame_.box.at(axis) = read_finite(scanner_, "the box's high bound") - frame_.origin.at(axis);
      has_bounds_.at(axis) = true;
    }
    scanner_ = values;
  }

  void read_section() {
    if (find_line_of_values())
      scanner_.refuse_word(scanner_.word(), "a section, as there can be no more atoms than it says");
    std::string name = lower_case(std::string(scanner_.word()));
    while (scanner_.line_has_more(/*past_comment=*/false)) name += " " + lower_case(std::string(scanner_.word()));
    const std::string comment = scanner_.whole_line();
    const std::string style(Scanner(std::string_view(comment).substr(comment.empty() ? 0 : 1)).word());
    if (!sections_.insert(name).second) refuse("the section {} is repeated", quote(as_utf8(name)));
    if (name == "atoms") {
      read_table(scanner_, atoms_.value_or(0), atom_columns(style), frame_);
    } else if (name == "velocities") {
      read_table(scanner_, atoms_.value_or(0), {Quantity::kId, Quantity::kVx, Quantity::kVy, Quantity::kVz}, moving_);
    } else if (name != "masses" && !name.ends_with(" coeffs") && !name.ends_with(" type labels")) {
      if (scanner_.at_end()) refuse("the file ends in {}; it may be cut short", quote(as_utf8(name)));
      refuse("the section {} is not Atoms, Velocities, Masses or one of coefficients", quote(as_utf8(name)));
    } else {
      const bool is_lennard_jones = style.empty() || style.starts_with("lj/cut") || style == "lj/smooth/linear";
      for (; find_line_of_values(); scanner_.skip_line()) read_coefficients(name, is_lennard_jones);
    }
  }

  void read_coefficients(const std::string& section, bool is_lennard_jones) {
    const std::string type(scanner_.word());
    if (section == "masses") masses_[type] = read_finite(scanner_, "a mass");
    if (section != "pair coeffs" && (section != "pairij coeffs" || scanner_.word() != type)) return;
    if (!is_lennard_jones) refuse("its pair coefficients are not those of lj/cut; take that section out");
    pairs_[type] = {read_finite(scanner_, "epsilon"), read_finite(scanner_, "sigma")};
  }

  std::vector<Quantity> atom_columns(const std::string& style) {
    scanner_.find_word();
    std::size_t count = 0;
    for (Scanner line = scanner_; !line.word().empty();) ++count;
    const bool has_images = count >= 8;
    std::string between = count == 7 || count == 10 ? "mtq" : "t";
    if (const auto known = kStyles.find(style.substr(0, style.find('/'))); known != kStyles.end()) {
      between = known->second;
    } else if (!style.empty()) {
      refuse("the atom style {} is not one of atomic, charge, bond, angle, molecular and full", quote(as_utf8(style)));
    } else if (count == 6 || count == 9) {
      refuse(R"(atoms of {} columns may be of two styles; write "Atoms # charge" or "Atoms # molecular")", count);
    }
    std::vector<Quantity> columns = {Quantity::kId};
    for (const char kind : between) columns.push_back(kind == 't' ? Quantity::kType : Quantity::kOther);
    columns.insert(columns.end(), {Quantity::kX, Quantity::kY, Quantity::kZ});
    if (has_images) columns.insert(columns.end(), 3, Quantity::kOther);
    return columns;
  }

  void take_velocities() {
    if (!sections_.contains("velocities")) return;
    within("Velocities", [&] { sort_by_id(moving_); });
    if (const auto [own, given] = std::ranges::mismatch(frame_.ids, moving_.ids); own != frame_.ids.end())
      refuse("the id {:.0f} is in only one of Atoms and Velocities", std::min(*own, *given));
    frame_.velocity = std::move(moving_.velocity);
  }

  void take_coefficients() {
    for (const std::string& type : frame_.types) {
      if (masses_.contains(type)) frame_.note_mass(masses_.at(type));
      if (pairs_.contains(type)) std::tie(frame_.epsilon, frame_.sigma) = pairs_.at(type);
    }
  }

  Scanner& scanner_;
  AtomFrame frame_;
  AtomFrame moving_;  // the section Velocities
  std::optional<std::int64_t> atoms_;
  std::array<bool, 3> has_bounds_{};
  std::string units_;
  std::set<std::string> sections_;
  std::map<std::string, double> masses_;  // these two are by type
  std::map<std::string, std::pair<double, double>> pairs_;
};

}  // namespace

bool is_count_of_atoms(Scanner line) {
  return parse_number<std::int64_t>(line.word()) && line.word() == "atoms" && !line.line_has_more();
}

AtomFrame parse_lammps_data(Scanner& scanner) {
  DataReader reader(scanner);
  scanner.locate_errors([&] { reader.read(); });
  return std::move(reader).finish();
}

}  // namespace sim::client
