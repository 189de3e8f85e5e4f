#include "client/formats/gmsh.h"

#include <optional>

#include "client/formats/gmsh_sections.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim::client {
namespace {

void read_physical_names(Scanner& scanner, GmshInput& input, GmshContents& contents) {
  for (std::int64_t left = input.count_line("names"); left > 0; --left) {
    scanner.find_word();
    const std::int64_t dimension = scanner.integer("another physical group's dimension");
    if (dimension < 0 || dimension > 3) refuse("expected a physical group's dimension, from 0 to 3, not {}", dimension);
    const std::int64_t tag = scanner.integer("a physical tag");
    std::string name = scanner.rest_of_line();
    if (name.starts_with('"')) {
      if (name.size() < 2 || !name.ends_with('"')) refuse("expected a quote at the end of the line, to close the name");
      name = name.substr(1, name.size() - 2);
    }
    if (!trim(name).empty()) contents.layers[dimension].physical_names[tag] = name;
  }
}

// Returns false, having read nothing, if the mesh does not depend on that section.
bool read_gmsh_section(std::string_view name, Scanner& scanner, GmshInput& input, GmshContents& contents) {
  const bool is_version_2 = input.major_version() == 2;
  if (name == "PartitionedEntities")
    refuse("partitioned meshes are not read; save it without -part, or after gmsh.model.mesh.unpartition()");
  if (name == "PhysicalNames") {
    read_physical_names(scanner, input, contents);
  } else if (is_version_2 && (name == "Nodes" || name == "ParametricNodes")) {
    read_gmsh2_nodes(input, contents, name != "Nodes");
  } else if (is_version_2 && name == "Elements") {
    read_gmsh2_elements(input, contents);
  } else if (!is_version_2 && name == "Entities") {
    read_gmsh4_entities(input, contents);
  } else if (name == "Nodes") {
    read_gmsh4_nodes(input, contents);
  } else if (name == "Elements") {
    read_gmsh4_elements(input, contents);
  } else {
    return false;
  }
  return true;
}

void expect_section_end(Scanner& scanner, const std::string& end) {
  scanner.find_word();
  if (const std::string_view word = scanner.word(); word != end) scanner.refuse_word(word, end);
}

void skip_section(Scanner& scanner, const std::string& end) {
  Scanner ahead = scanner;  // so that a refusal points at the section's start
  while (ahead.find_word()) {
    if (ahead.word() == end) {
      scanner = ahead;
      return;
    }
    ahead.skip_line();
  }
  refuse("no {} closes this section; the file may be cut short", quote(as_utf8(end.substr(0, 100))));
}

// As in Gmsh, text between sections is a comment.
void read_gmsh_sections(Scanner& scanner, GmshContents& contents) {
  std::optional<GmshInput> input;
  for (; scanner.find_word(); scanner.skip_line()) {
    const std::string_view word = scanner.word();
    if (!word.starts_with('$')) continue;
    const std::string_view name = word.substr(1);
    const std::string end = fmt::format("$End{}", name);
    if (name == "NOD") refuse("version 1 of Gmsh's format is not read; save it with -format msh41 or -format msh22");
    if (!input && (name == "Nodes" || name == "Elements")) scanner.refuse_word(word, "$MeshFormat");
    scanner.skip_line();
    scanner.end_line();
    if (name == "MeshFormat") input.emplace(scanner);
    if (name == "MeshFormat" || (input && read_gmsh_section(name, scanner, *input, contents))) {
      expect_section_end(scanner, end);
    } else {
      skip_section(scanner, end);
    }
  }
}

}  // namespace

mesh::Mesh parse_gmsh(std::string_view bytes) {
  Scanner scanner(bytes);
  GmshContents contents;
  scanner.locate_errors([&] { read_gmsh_sections(scanner, contents); });
  return assemble_mesh(std::move(contents));
}

}  // namespace sim::client
