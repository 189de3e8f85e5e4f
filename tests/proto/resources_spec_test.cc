#include <gmock/gmock.h>

#include "proto/spec/resources.h"
#include "tests/support/failures.h"
#include "tests/support/poisson_case.h"

namespace sim::testing {
namespace {

constexpr const char* kRelaxation = R"(
  grid { cells: [256, 256, 256] spacing: [1, 1, 1] } time { step: 0.01 steps: 1 }
  phase_field { free_energy: "c^4" field { name: "c" kappa { constant: 1 } initial { constant: 0 } } })";

TEST(Resources, AreRefusedWithWhatWouldWork) {
  const auto refusal = [](const v1::Problem& problem) { return failure_of([&] { spec::interpret(problem); }); };
  const auto of_poisson = [&](const Changes& changes) {
    return refusal(problem_from(poisson_box({64, 64}, "p"), changes));
  };
  EXPECT_THAT(refusal(small_problem({"resources.ranks=0"})), mentions("resources.ranks", "from 1 to 65536"));
  EXPECT_THAT(refusal(small_problem({"resources.ranks=11"})), mentions("11 blocks", "4 x 8"));
  EXPECT_THAT(refusal(small_problem({"resources={ranks: 4 blocks: [2, 3]}"})), mentions("for 6 ranks, not 4"));
  EXPECT_THAT(refusal(small_problem({"resources.blocks=[2]"})), mentions("give 2 numbers"));
  EXPECT_THAT(refusal(small_problem({"resources.blocks=[-2, -1]"})), mentions("at least 1"));
  EXPECT_THAT(refusal(small_problem({"resources.blocks=[65536, 65536]"})), mentions("limit of 65536"));
  EXPECT_THAT(refusal(small_problem({"resources.ranks=2", "tuning=ALWAYS"})), mentions("tuning"));
  EXPECT_THAT(refusal(problem_from(kRelaxation, {"resources.ranks=512"})),
              mentions("at most 256", "FINITE_DIFFERENCE"));
  EXPECT_THAT(refusal(problem_from(kRelaxation, {"resources.blocks=[2, 1, 2]"})), mentions("1 x 1 x 256"));
  EXPECT_THAT(refusal(problem_from(kRelaxation, {"resources.ranks=2", "grid={cells: [64] spacing: [1]}"})),
              mentions("needs 2 or 3 axes"));
  EXPECT_THAT(of_poisson({"resources.ranks=2", "poisson.method=TRANSFORM"}), mentions("use MULTIGRID"));
  EXPECT_THAT(of_poisson({"resources.ranks=2", "grid.cells=[32, 32]"}), mentions("1024 cells"));
  EXPECT_THAT(of_poisson({"resources.ranks=2", "grid.cells=[131072, 65536]"}), mentions("on one rank"));
  EXPECT_EQ(of_poisson({"resources.ranks=8", "grid.cells=[131072, 65536]"}), "no error");
  EXPECT_THAT(
      refusal(problem_from(
          "grid { cells: [8, 8] length: [1, 1] } time { step: 0.01 steps: 1 } incompressible_flow { viscosity: 0.01 }",
          {"resources.ranks=2"})),
      mentions("incompressible_flow runs on one device"));
}

TEST(Resources, LeaveTheKeyAloneAndDivideTheMemory) {
  const std::string cube = poisson_box({512, 512, 512}, "v");
  for (const v1::Problem& one :
       {small_problem({"grid.cells=[8192, 8192]"}), problem_from(kRelaxation),
        problem_from(kRelaxation, {"phase_field.discretization=FINITE_DIFFERENCE"}), problem_from(cube)}) {
    v1::Problem shared = one;
    shared.mutable_resources()->set_ranks(8);
    EXPECT_EQ(spec::interpret(shared).key(), spec::interpret(one).key());
    EXPECT_GT(spec::interpret(shared).memory_bytes(), spec::interpret(one).memory_bytes() / 8);
    EXPECT_LT(spec::interpret(shared).memory_bytes(), spec::interpret(one).memory_bytes() / 3);
  }
}

}  // namespace
}  // namespace sim::testing
