#include "client/formats/atom_file.h"

#include <gmock/gmock.h>

#include <cmath>
#include <regex>

#include "kernels/core/process.h"
#include "tests/support/failures.h"

namespace sim::testing {
namespace {

// LAMMPS, ASE and OVITO wrote these, but for the one that is typed. All have the same three atoms.
constexpr std::array kAtomSeeds = {
    "good-plain.dump",  "good-unwrapped.dump", "good-scaled.dump", "good-scaled-unwrapped.dump",
    "good-atomic.data", "good-charge.data",    "good-full.data",   "good-ase.xyz",
    "good-typed.xyz",   "good-ovito.data",     "good-ovito.dump"};

std::string atom_seed(const std::string& name) {
  return read_file(program_folder() / "../tests/fuzz/seeds/atoms" / name, 1 << 20);
}

std::string with_edit(const std::string& text, const char* pattern, const char* replacement) {
  return std::regex_replace(text, std::regex(pattern), replacement);
}

std::string atom_refusal(const std::string& text, const client::AtomChoice& choice = {}) {
  return failure_of([&] { client::parse_atoms(text, choice); });
}

void expect_the_three_atoms(const client::AtomFile& atoms) {
  EXPECT_THAT(atoms.box, ::testing::ElementsAre(8, 10, 6));
  std::vector<double> from_corner;
  for (std::size_t index = 0; const double value : atoms.position) {
    const std::size_t axis = index++ % 3;
    from_corner.push_back(std::fmod(value - atoms.origin.at(axis) + 3 * atoms.box.at(axis), atoms.box.at(axis)));
  }
  EXPECT_THAT(from_corner, ::testing::ElementsAre(2, 2.5, 1.5, 4, 5, 3, 0.5, 7.5, 4.5));
  EXPECT_THAT(atoms.velocity, ::testing::ElementsAre(0.5, -1, 0.25, 1, -1, 0.25, 1.5, -1, 0.25));
  EXPECT_THAT(atoms.ids, ::testing::IsEmpty());
}

TEST(AtomFiles, GiveTheSameAtomsInEveryFormatAndHoweverSaved) {
  for (const char* name : kAtomSeeds) {
    SCOPED_TRACE(name);
    const std::string text = atom_seed(name);
    for (const std::string& saved :
         {text, "\xef\xbb\xbf" + text, with_edit(text, "\n", "\r\n"), with_edit(text, "\n", "\r"),
          with_edit(text, "\n", " \t\n  "), text + "\n\n", text.substr(0, text.size() - 1)}) {
      expect_the_three_atoms(client::parse_atoms(saved));
    }
  }
}

TEST(AtomFiles, BringTheirMassCoefficientsAndElement) {
  for (const char* name : {"good-atomic.data", "good-full.data"}) {
    const client::AtomFile atoms = client::parse_atoms(atom_seed(name));
    EXPECT_THAT((std::array{atoms.mass, atoms.epsilon, atoms.sigma}), ::testing::ElementsAre(2, 1.5, 0.75));
  }
  EXPECT_EQ(client::parse_atoms(atom_seed("good-ase.xyz")).mass, 2);
  for (const char* name : {"good-unwrapped.dump", "good-ase.xyz"})
    EXPECT_EQ(client::parse_atoms(atom_seed(name)).element, "Kr");
}

TEST(AtomFiles, KeepIdsWithGapsAndMayLackVelocities) {
  const std::string text = with_edit(atom_seed("good-plain.dump"), "\n1 1 ", "\n70 1 ");
  const client::AtomFile atoms = client::parse_atoms(with_edit(text, "vx vy vz", "fx fy fz"));
  EXPECT_THAT(atoms.ids, ::testing::ElementsAre(2, 3, 70));
  EXPECT_THAT(atoms.position, ::testing::ElementsAre(3, 5, 5, -0.5, 7.5, 6.5, 1, 2.5, 3.5));
  EXPECT_THAT(atoms.velocity, ::testing::IsEmpty());
}

TEST(AtomFiles, OfSeveralFramesNeedAChoice) {
  for (const char* name : {"good-plain.dump", "good-typed.xyz"}) {
    const std::string frame = atom_seed(name);
    const std::string three = frame + with_edit(frame, "2\\.5", "2.75") + with_edit(frame, "2\\.5", "3");
    EXPECT_THAT(atom_refusal(three), mentions("3 frames", "atoms.frame"));
    for (const auto& [index, y] : {std::pair{0, 2.5}, {1, 2.75}, {-1, 3}, {-3, 2.5}})
      EXPECT_EQ(client::parse_atoms(three, {index}).position[1], y);
    for (const int index : {3, -4}) EXPECT_THAT(atom_refusal(three, {index}), mentions("3 frames", "no frame"));
    const std::string unfinished = three.substr(0, three.size() - 30);
    EXPECT_THAT(atom_refusal(unfinished, {-1}), mentions("cut short"));
    EXPECT_EQ(client::parse_atoms(unfinished, {1}).position[1], 2.75);
  }
}

TEST(AtomFiles, CutAnywhereAreRefusedUnlessOnlyALastDigitOrASectionIsLost) {
  for (const std::string name : kAtomSeeds) {
    const std::string text = atom_seed(name);
    const std::size_t last_word = text.find_last_of(' ', text.find_last_not_of(" \n")) + 1;
    const std::size_t last_section = text.find("\n\nVelocities");
    for (std::size_t size = 0; size <= last_word; ++size) {
      if (name.ends_with(".data") && size > text.rfind(' ', last_section) + 1 && size <= last_section + 2) continue;
      EXPECT_THAT(atom_refusal(text.substr(0, size)), mentions("INVALID_INPUT")) << name << " at " << size;
    }
  }
  const std::string digits = with_edit(atom_seed("good-plain.dump"), "0\\.25", "2.512345e-05");
  const std::string six = with_edit(atom_seed("good-plain.dump"), "0\\.25", "0.874978");
  EXPECT_THAT(atom_refusal(six.substr(0, six.size() - 3)), mentions("cut short"));
  EXPECT_EQ(atom_refusal(six.substr(0, six.size() - 1)), "no error");
  for (const int lost : {2, 5, 9})
    EXPECT_THAT(atom_refusal(digits.substr(0, digits.size() - lost)), mentions("cut short"));
}

TEST(AtomFiles, AreRefusedWithTheCause) {
  struct Case {
    const char* seed;
    const char* pattern;
    const char* replacement;
    const char* message;
  };
  for (const auto& [seed, pattern, replacement, message] : std::vector<Case>{
           {"good-plain.dump", "\n3 1 ", "\n2 1 ", "the id 2 is repeated"},
           {"good-plain.dump", "\n3 1 ", "\n3 2 ", "several types (1, 2)"},
           {"good-plain.dump", "ATOMS\n3", "ATOMS\n4", "ends after 3 of 4 atoms"},
           {"good-plain.dump", "ATOMS\n3", "ATOMS\n2", "line 12: expected ITEM:"},
           {"good-plain.dump", "ATOMS\n3", "ATOMS\n3000000000", "from 1 to 100000000"},
           {"good-plain.dump", "2\\.5", "nan", "line 10: expected y, not nan"},
           {"good-plain.dump", "2\\.5", "2,5", "line 10: expected y, not \"2,5\""},
           {"good-plain.dump", "pp pp pp", "pp pp fm", "periodic"},
           {"good-plain.dump", " z vx", " q vx", "none of the columns z, zu"},
           {"good-plain.dump", "vz", "q", "only some of the columns vx"},
           {"good-plain.dump", "vz", "x", "the column x is repeated"},
           {"good-plain.dump", "\n0\\.0+e\\+00", "\n11", "side along y is -1"},
           {"good-unwrapped.dump", "lj", "metal", "units metal"},
           {"good-atomic.data", "zhi", "zhi\n0.5 0 0 xy xz yz", "triclinic"},
           {"good-atomic.data", "atoms\n", "atoms\n2 bonds\n", "bonds"},
           {"good-atomic.data", "lj/cut", "morse", "not those of lj/cut"},
           {"good-atomic.data", "Velocities", "Velocity", "the section \"velocity\""},
           {"good-atomic.data", "# atomic", "# sphere", "atom style"},
           {"good-atomic.data", "\n3 1\\.5 ", "\n4 1.5 ", "the id 3 is in only one of Atoms and Velocities"},
           {"good-atomic.data", "3 atoms", "2 atoms", "no more atoms than it says"},
           {"good-charge.data", "# charge", "", "two styles"},
           {"good-typed.xyz", "0,10,0", "1,10,0", "triclinic"},
           {"good-typed.xyz", "flag", "pbc=\"T T F\"", "periodic"},
           {"good-typed.xyz", "lattice", "cell", "there is no box"},
           {"good-typed.xyz", "pos:R:3", "pos:R:2", "pos has 2 columns"},
           {"good-typed.xyz", "\n2 ", "\n1 ", "the id 1 is repeated"},
           {"good-ase.xyz", "masses", "charges", "momenta but no masses"},
           {"good-unwrapped.dump", "Kr 11", "Xe 11", "several elements (Kr, Xe)"},
           {"good-typed.xyz", "id:I", "type:I", "several types (1, 2, 3)"},
           {"good-ovito.data", "0.0 6.0 cvec", "1 6 cvec", "triclinic"},
           {"good-ase.xyz", "^3", "three", "not a file of atoms"}}) {
    EXPECT_THAT(atom_refusal(with_edit(atom_seed(seed), pattern, replacement)), mentions("INVALID_INPUT", message))
        << seed;
  }
}

TEST(AtomFiles, WithMomentaAloneTakeTheProblemsMass) {
  expect_the_three_atoms(client::parse_atoms(with_edit(atom_seed("good-ase.xyz"), "masses", "charges"), {.mass = 2}));
}

TEST(AtomFiles, OfSeveralTypesAreReadIfTypesAreIgnored) {
  expect_the_three_atoms(client::parse_atoms(with_edit(atom_seed("good-plain.dump"), "\n3 1 ", "\n3 2 "), {{}, true}));
}

}  // namespace
}  // namespace sim::testing
