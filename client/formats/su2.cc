#include "client/formats/su2.h"

#include <set>

#include "client/formats/mesh_parts.h"
#include "client/formats/scanner.h"
#include "kernels/core/fail.h"

namespace sim::client {
namespace {

constexpr char kSu2Comment = '%';

struct Su2Shape {
  int dimension;
  int corners;
  const char* name;
};

Su2Shape su2_shape_of(std::int64_t type) {
  switch (type) {
    case 3: return {1, 2, "line"};
    case 5: return {2, 3, "triangle"};
    case 9: return {2, 4, "quadrilateral"};
    case 10: return {3, 4, "tetrahedron"};
    case 12: return {3, 8, "hexahedron"};
    case 13: return {3, 6, "prism"};
    case 14: return {3, 5, "pyramid"};
    default:
      refuse("the element's type {} is of a higher order or unknown; those read are 3, 5, 9, 10, 12, 13 and 14", type);
  }
}

// The word before an equals sign, or nothing.
std::string_view read_keyword(Scanner& scanner) {
  const std::string_view word = scanner.word();
  return scanner.word() == "=" ? word : std::string_view();
}

std::int64_t read_su2_count(Scanner& scanner, std::string_view things) {
  const std::int64_t count = scanner.integer(fmt::format("the number of {}", things));
  check_mesh_count(count, things);
  return count;
}

// Sections come in any order, and some cannot be read or checked without another's count.
int look_up_count(std::string_view bytes, std::string_view keyword, std::string_view things) {
  Scanner scanner(bytes, kSu2Comment);
  for (; scanner.find_word(); scanner.skip_line()) {
    if (read_keyword(scanner) != keyword) continue;
    std::int64_t count = 0;
    scanner.locate_errors([&] { count = read_su2_count(scanner, things); });
    return static_cast<int>(count);
  }
  refuse("no line starts with {}=; the file may be cut short", keyword);
}

class Su2Reader {
 public:
  explicit Su2Reader(std::string_view bytes)
      : scanner_(bytes, kSu2Comment),
        mesh_{look_up_count(bytes, "NDIME", "dimensions")},
        point_count_(look_up_count(bytes, "NPOIN", "points")) {}

  mesh::Mesh read() && {
    if (mesh_.dimensions != 2 && mesh_.dimensions != 3) refuse("NDIME= is {}; it must be 2 or 3", mesh_.dimensions);
    scanner_.locate_errors([&] { read_sections(); });
    if (!seen_.contains("NELEM")) refuse("no line starts with NELEM=; the file may be cut short");
    mesh_.groups = std::move(groups_).take();
    return std::move(mesh_);
  }

 private:
  struct Element {
    std::array<int, mesh::kMaxCorners> places{};
    int count = 0;
    std::int64_t number = 0;

    [[nodiscard]] mesh::Corners corners() const { return mesh::Corners(places).first(count); }
  };

  // Lines under other keywords, such as those of FFD boxes and periodic transforms, are skipped.
  void read_sections() {
    std::string_view counted;  // the latest keyword, if all of its lines have been read
    while (scanner_.find_word()) {
      const std::string_view keyword = read_keyword(scanner_);
      if (keyword.empty() && !counted.empty()) refuse("expected a keyword, after all that {}= counts", counted);
      if (read_section(keyword)) {
        counted = keyword == "NDIME" ? std::string_view() : keyword;
      } else {
        counted = {};
        scanner_.skip_line();
      }
    }
  }

  bool read_section(std::string_view keyword) {
    if (keyword == "NZONE" && scanner_.integer("the number of zones") > 1)
      refuse("meshes of several zones are not read; save each zone in a file of its own");
    if (keyword.starts_with("MARKER_")) refuse("this marker is not among those that NMARK= counts");
    if (keyword != "NDIME" && keyword != "NELEM" && keyword != "NPOIN" && keyword != "NMARK") return false;
    if (!seen_.insert(keyword).second) refuse("{}= is given twice; meshes of several zones are not read", keyword);
    if (keyword == "NDIME") scanner_.skip_line();
    if (keyword == "NELEM") read_cells();
    if (keyword == "NPOIN") read_points();
    if (keyword == "NMARK") read_markers();
    return true;
  }

  // The number after the count is of the points that one process owns, and those after a point are its indices.
  void read_points() {
    scanner_.skip_line();
    for (int index = 0; index < point_count_; ++index) {
      scanner_.find_word();
      mesh::Point& point = mesh_.points.emplace_back();
      point[0] = scanner_.real("another point");
      for (int axis = 1; axis < mesh_.dimensions; ++axis) point[axis] = scanner_.real("a coordinate");
      check_coordinates(point);
      for (int extra = 0; extra < 2 && scanner_.line_has_more(); ++extra) scanner_.real("the point's index");
      scanner_.end_line();
    }
  }

  void read_cells() {
    const std::int64_t count = read_su2_count(scanner_, "elements");
    scanner_.skip_line();
    for (std::int64_t index = 0; index < count; ++index) {
      const Element cell = read_element(index, mesh_.dimensions);
      mesh_.cells.add(cell.corners());
      mesh_.cell_numbers.push_back(cell.number);
    }
  }

  void read_markers() {
    std::int64_t total = 0;
    for (std::int64_t left = read_su2_count(scanner_, "markers"); left > 0; --left) {
      expect_keyword("MARKER_TAG");
      const std::string name = scanner_.rest_of_line();
      if (name.empty()) refuse("the marker has no name");
      if (name == "SEND_RECEIVE")
        refuse("partitioned meshes are not read; use the mesh as it was before SEND_RECEIVE was added");
      const int group = groups_.index_of(name);
      expect_keyword("MARKER_ELEMS");
      const std::int64_t count = read_su2_count(scanner_, "elements");
      check_mesh_count(total += count, "faces in groups");
      scanner_.end_line();
      for (std::int64_t index = 0; index < count; ++index) {
        const Element face = read_element(index, mesh_.dimensions - 1);
        groups_.add_face(group, face.corners(), face.number);
      }
    }
  }

  void expect_keyword(std::string_view keyword) {
    scanner_.find_word();
    const std::string_view word = scanner_.word();
    if (word != keyword || scanner_.word() != "=") scanner_.refuse_word(word, fmt::format("{}=", keyword));
  }

  Element read_element(std::int64_t index, int dimension) {
    scanner_.find_word();
    const Su2Shape shape = su2_shape_of(scanner_.integer("another element's type"));
    if (shape.dimension != dimension) {
      refuse("a {} cannot be a {} where NDIME= is {}", shape.name,
             dimension == mesh_.dimensions ? "cell" : "marker's face", mesh_.dimensions);
    }
    std::array<std::int64_t, mesh::kMaxCorners> given{};
    for (int place = 0; place < shape.corners; ++place) given[place] = scanner_.integer("a point of the element");
    Element element{{}, shape.corners, scanner_.line_has_more() ? scanner_.integer("the element's index") : index};
    if (scanner_.line_has_more()) scanner_.integer("the element's global index");
    scanner_.end_line();
    for (int place = 0; place < shape.corners; ++place) {
      if (given[place] < 0 || given[place] >= point_count_) {
        refuse("element {} has point {}, but the {} points are counted from 0", element.number, given[place],
               point_count_);
      }
      element.places[place] = static_cast<int>(given[place]);
    }
    return element;
  }

  Scanner scanner_;
  mesh::Mesh mesh_;
  int point_count_;
  MeshGroups groups_;
  std::set<std::string_view> seen_;
};

}  // namespace

mesh::Mesh parse_su2(std::string_view bytes) { return Su2Reader(bytes).read(); }

}  // namespace sim::client
