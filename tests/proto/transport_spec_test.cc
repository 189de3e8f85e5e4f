#include "tests/support/failures.h"
#include "tests/support/mesh_store.h"
#include "tests/support/transport_case.h"

namespace sim::testing {
namespace {

TEST(TransportSpec, NamesTheFieldOfEachRefusal) {
  for (const auto& [changes, message] : std::vector<std::pair<Changes, std::string>>{
           {{"transport.boundary.x_low.on=inlet"}, R"(no group "inlet"; choose from "x_low")"},
           {{"transport.boundary.x_low.on=x_high"}, R"("x_high" has two conditions)"},
           {{R"(transport.boundary={on:"x_low"})"}, "give groups and a value or a flux"},
           {{"transport.boundary=[]"}, "no one answer unless something fixes its level"},
           {{"transport.coefficient.formula=abs(x - 0.5) > 0.1", "transport.source.constant=1"},
            "which is fed but cut off"},
           {{"transport.boundary.x_low.value.formula=t"},
            "transport.boundary.x_low.value.formula: this field is steady"},
           {{"transport.coefficient.formula=1 + t", "time={step:1 steps:1}"},
            "transport.coefficient.formula: this field is steady"},
           {{"transport.coefficient.constant=-1"}, "transport.coefficient: -1 is negative"},
           {{"transport.absorption.formula=0.5 - x"}, "it must be 0 or more"},
           {{"transport.u.formula=sqrt(0.5 - x)"}, "transport.u: "},
           {{"transport.source.constant=1e60"}, "within 1e+50"},
           {{"transport.coefficient.constant=0", "transport.u.formula=-sin(pi*x)"}, "no one answer"},
           {{"transport.w.constant=1"}, "transport.w: the mesh is 2D"},
           {{"transport.u.constant=1", "transport.method=CONJUGATE_GRADIENTS"}, "use BICGSTAB"},
           {{"transport.preconditioner=DILU_EXACT", "device=GPU"}, "only on the CPU"},
           {{"transport.sweeps=0"}, "transport.sweeps: must be from 1 to 1000"},
           {{"transport.tolerance=1"}, "transport.tolerance"},
           {{"output.snapshot_times=[1]"}, "a steady problem has no times"},
           {{"grid.cells=[4,4]"}, "has a mesh instead"}}) {
    EXPECT_THAT(failure_of([&made = changes] { spec::interpret(problem_from(kConduction, made)).check_inputs({}); }),
                mentions("INVALID_INPUT", message));
  }
}

TEST(TransportSpec, RefusesConditionsOnSharedOrInnerFaces) {
  mesh::Mesh mesh{2, {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}}};
  mesh.cells.add(std::array{0, 1, 2});
  mesh.cells.add(std::array{0, 2, 3});
  mesh.groups = {{"x_low"}, {"x_high"}, {"seam"}};
  mesh.groups[0].faces.add(std::array{0, 1});
  mesh.groups[1].faces.add(std::array{1, 0});
  mesh.groups[2].faces.add(std::array{0, 2});
  const MeshStore store(mesh);
  const auto refusal = [&](const Changes& changes) {
    return failure_of(
        [&] { spec::interpret(store.put_into(problem_from(kConduction, changes))).check_inputs(store.opener()); });
  };
  EXPECT_THAT(refusal({}), mentions("share faces"));
  EXPECT_THAT(refusal({"transport.boundary.x_high.on=seam"}), mentions("faces between two cells"));
}

TEST(TransportSpec, FillsInItsChoices) {
  const auto chosen = [](const char* text, const Changes& changes) {
    const v1::Problem problem = problem_from(text, changes);
    return spec::with_choices(problem, spec::interpret(problem));
  };
  EXPECT_EQ(chosen(kConduction, {"transport.u.constant=0"}).transport().method(), v1::Transport::CONJUGATE_GRADIENTS);
  EXPECT_EQ(chosen(kObliqueStep, {}).transport().method(), v1::Transport::BICGSTAB);
  EXPECT_EQ(chosen(kObliqueStep, {"transport.preconditioner=DILU_EXACT"}).device(), v1::Problem::CPU);
}

TEST(TransportSpec, TheKeyLeavesOutHowItIsSolved) {
  const auto key = [](const Changes& changes) { return spec::interpret(problem_from(kObliqueStep, changes)).key(); };
  for (const char* same :
       {"transport.preconditioner=JACOBI", "transport.sweeps=7", "reduction.strategy=ATOMIC", "transport.scheme=BDF2"})
    EXPECT_EQ(key({same}), key({})) << same;
  for (const char* other : {"transport.convection=UPWIND", "transport.boundary.y_low.flux.constant=0",
                            "transport.boundary.y_low.on=y_high", "time={step:1 steps:1}"})
    EXPECT_NE(key({other}), key({})) << other;
}

}  // namespace
}  // namespace sim::testing
