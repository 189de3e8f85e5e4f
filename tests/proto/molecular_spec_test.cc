#include "proto/spec/spec.h"
#include "tests/support/failures.h"
#include "tests/support/problems.h"

namespace sim::testing {
namespace {

constexpr const char* kFccCrystal = R"(
  time { step: 0.005 steps: 10 }
  molecular_dynamics { atoms { fcc { cells: [4, 5, 6] density: 0.5 temperature: 1 } } cutoff: 2.5 })";
constexpr const char* kUploadedAtoms = R"(
  time { step: 0.005 steps: 10 }
  molecular_dynamics { atoms { arrays { position { array { type: FLOAT32 shape: [9, 3] } } box: [8, 8, 8] } } cutoff: 4 })";

using Refusals = std::vector<std::pair<std::string, std::string>>;

std::string molecular_refusal(const char* text, const Changes& changes) {
  return failure_of([&] { spec::interpret(problem_from(text, changes)); });
}

TEST(MolecularSpec, NamesTheFieldOfEachRefusal) {
  for (const auto& [change, message] :
       Refusals{{"cutoff=4.01", "cutoff: 4.01 is more than half the box, whose shortest side is 8"},
                {"cutoff=0", "cutoff: must be given"},
                {"sigma=0", "sigma"},
                {"epsilon=-1", "epsilon"},
                {"mass=1e40", "mass"},
                {"skin=-0.1", "skin"},
                {"rebuild_every=-1", "rebuild_every"},
                {"thermostat.damping_time=1", "thermostat.temperature"},
                {"thermostat={temperature: 1 damping_time: 0}", "thermostat.damping_time"},
                {"rdf.bins=0", "rdf.bins"},
                {"rdf.range=4.5", "rdf.range: 4.5 is more than half the box"},
                {"rdf.from_step=2", "rdf.from_step: needs rdf.every"},
                {"rdf={every: 1 from_step: 11}", "rdf.from_step: 11 is past the last step"},
                {"atoms.element=A r", "atoms.element"},
                {"atoms.file=start.dump", "atoms.file: the server opens no files"},
                {"atoms={}", "atoms: give a file"},
                {"atoms.fcc.cells=[4,4]", "atoms.fcc: cells"},
                {"atoms.fcc.cells=[2000000000,2000000000,2000000000]", "atoms.fcc: 32000000000000000"},
                {"atoms.fcc.density=0", "atoms.fcc: density"},
                {"atoms.fcc.density=20", "atoms.fcc.density: the atoms overlap"},
                {"atoms.fcc.density=1e-30", "atoms: the box's side"},
                {"atoms.fcc.temperature=-1", "atoms.fcc: temperature"}}) {
    EXPECT_THAT(molecular_refusal(kFccCrystal, {"molecular_dynamics." + change}),
                mentions("INVALID_INPUT: molecular_dynamics." + message));
  }
  EXPECT_THAT(molecular_refusal(kFccCrystal, {"grid.cells=[4]"}), mentions("grid: ", "atoms instead"));
  EXPECT_THAT(molecular_refusal(kFccCrystal, {"mesh.box.cells=[4,4]"}), mentions("mesh: ", "atoms instead"));
  EXPECT_THAT(molecular_refusal(kFccCrystal, {"molecular_dynamics.potential=FORCE_SHIFTED",
                                              "molecular_dynamics.tail_correction=true"}),
              mentions("tail_correction"));
}

TEST(MolecularSpec, RefusesArraysThatDoNotFit) {
  EXPECT_EQ(molecular_refusal(kUploadedAtoms, {}), "no error");
  for (const auto& [change, message] : Refusals{{"position.array.shape=[3,9]", "(atoms, 3), not (3, 9)"},
                                                {"position.formula=x", "position: give a file, an array or a result"},
                                                {"velocity.array={type: FLOAT64 shape: [8,3]}", "velocity"},
                                                {"ids={type: FLOAT32 shape: [9]}", "ids: must be FLOAT64"},
                                                {"box=[8,8]", "box"},
                                                {"box=[8,8,0]", "box: 0 is not positive"},
                                                {"origin=[1]", "origin"}}) {
    EXPECT_THAT(molecular_refusal(kUploadedAtoms, {"molecular_dynamics.atoms.arrays." + change}), mentions(message));
  }
}

TEST(MolecularSpec, RefusesTooManyPairsAtOnce) {
  const std::string large = "molecular_dynamics.atoms.fcc.cells=[250,250,250]";
  EXPECT_EQ(molecular_refusal(kFccCrystal, {large}), "no error");
  EXPECT_THAT(molecular_refusal(kFccCrystal, {large, "reduction.strategy=ATOMIC"}), mentions("pairs", "use GATHER"));
  EXPECT_THAT(molecular_refusal(kFccCrystal, {large, "molecular_dynamics.cutoff=100"}),
              mentions("cutoff", "limit of 20000"));
}

TEST(MolecularSpec, HasAKeyOfWhatDecidesTheFields) {
  const auto key_with = [](const Changes& changes) {
    return spec::interpret(problem_from(kFccCrystal, changes)).key();
  };
  for (const char* change :
       {"reduction.strategy=ATOMIC", "molecular_dynamics.skin=0.2", "molecular_dynamics.mass=1",
        "molecular_dynamics.tail_correction=true", "molecular_dynamics.potential=ENERGY_SHIFTED"}) {
    EXPECT_EQ(key_with({change}), key_with({})) << change;
  }
  for (const std::string change : {"cutoff=2", "potential=FORCE_SHIFTED", "mass=2", "sigma=0.9", "epsilon=2",
                                   "unwrap=true", "thermostat.temperature=0", "rebuild_every=20", "rdf.every=1",
                                   "atoms.fcc.temperature=2", "atoms.fcc.cells=[6,5,4]"}) {
    EXPECT_NE(key_with({"molecular_dynamics." + change}), key_with({})) << change;
  }
  EXPECT_NE(key_with({"seed=1"}), key_with({}));
}

}  // namespace
}  // namespace sim::testing
