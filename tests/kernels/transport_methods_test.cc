// How transport's equations are solved, and how a solve fails.

#include "kernels/edges/cpu_loops.h"
#include "kernels/transport/forcing.h"
#include "kernels/transport/system.h"
#include "tests/support/devices.h"
#include "tests/support/failures.h"
#include "tests/support/transport_case.h"

namespace sim::testing {
namespace {

class TransportMethods : public OnTarget {};

// The preconditioner of the oblique step on the CPU, for vectors in the user's numbering.
struct Preconditioned {
  explicit Preconditioned(const Changes& changes)
      : problem(std::get<transport::Problem>(spec::interpret(problem_from(kObliqueStep, changes)).model)) {
    system.assemble(flows, 0);
  }

  std::vector<double> apply(const std::vector<double>& residual) {
    std::vector<double> by_place(residual.size());
    cells.upload(residual, by_place.data());
    return to_host(cells.backend, cells.in_order(system.precondition(by_place.data())), cells.count);
  }

  transport::Problem problem;
  transport::Domain domain = make_domain(problem, {});
  std::vector<double> flows = transport::Forcing(problem, domain, {}).flows;
  transport::Cells<CpuBackend> cells{problem, domain};
  transport::System<CpuBackend> system{problem, domain, cells};
};

constexpr const char* kMixedFlow = "transport.coefficient.constant=0.05";

std::vector<double> rough_residual() {
  std::vector<double> residual(std::size_t{24} * 24);
  for (int cell = 0; double& value : residual) value = 1 + std::sin(7.0 * cell++);
  return residual;
}

// (D + L) D^-1 (D + U) has the matrix's own diagonal, and the exact solve inverts it.
TEST(Dilu, TheExactSolveInvertsItsFactors) {
  Preconditioned exact({kMixedFlow, "transport.preconditioner=DILU_EXACT", "reduction.parts=5"});
  const transport::Matrix matrix(exact.domain, exact.flows, 0, transport::Preconditioner::kExactDilu);
  const auto times_factor = [&](const std::vector<double>& from, int row) {
    std::vector<double> to(from.size());
    std::ranges::transform(from, matrix.inverse_pivots, to.begin(), std::divides());
    for (std::size_t face = 0; const auto& pair : exact.domain.volumes.pairs)
      to[pair.at(row)] -= matrix.couplings[face++].at(row) * from[pair.at(1 - row)];
    return to;
  };
  const auto times_factors = [&](const std::vector<double>& from) {
    std::vector<double> middle = times_factor(from, 0);
    std::ranges::transform(middle, matrix.inverse_pivots, middle.begin(), std::multiplies());
    return times_factor(middle, 1);
  };
  EXPECT_LT(relative_error(times_factors(exact.apply(rough_residual())), rough_residual()),
            1e-5);  // the factors are float32
  std::vector<double> one_cell(rough_residual().size());
  one_cell[300] = 1;
  EXPECT_NEAR(times_factors(one_cell)[300] / matrix.diagonal[300], 1, 1e-14);
}

TEST(Dilu, SweepsReachTheExactSolveAsTheirNumberGrows) {
  const std::vector<double> exact =
      Preconditioned({kMixedFlow, "transport.preconditioner=DILU_EXACT"}).apply(rough_residual());
  double before = 1;
  for (const int sweeps : {1, 2, 4, 8, 16, 32, 46}) {
    const double error = relative_error(
        Preconditioned({kMixedFlow, fmt::format("transport.sweeps={}", sweeps)}).apply(rough_residual()), exact);
    RecordProperty(std::to_string(sweeps), fmt::format("{:.2e}", error));
    EXPECT_LT(error, before) << sweeps;
    before = error;
  }
  EXPECT_LT(before, 1e-15);  // 46 is the longest chain of cells
}

TEST_P(TransportMethods, EnoughSweepsIterateAsTheCpusExactSolveDoes) {
  for (const char* text : {kConduction, kObliqueStep}) {
    const Changes few = {"transport.max_iterations=3", "transport.convection=UPWIND", "mesh.box.distortion=0",
                         kMixedFlow};
    const auto after = [&](Target target, const std::string& change) {
      Changes changes = few;
      changes.push_back(change);
      return JobCase(target, text, changes).run().field("phi");
    };
    const std::vector<double> exact = after({}, "transport.preconditioner=DILU_EXACT");
    EXPECT_GT(relative_error(after(GetParam(), "transport.sweeps=2"), exact), 1e-2);
    EXPECT_LT(relative_error(after(GetParam(), "transport.sweeps=46"), exact), 1e-11);
  }
}

TEST_P(TransportMethods, EveryMethodAndStrategyGivesOneAnswer) {
  for (const char* text : {kConduction, kObliqueStep}) {
    const std::vector<double> expected = JobCase({}, text, {"transport.preconditioner=DILU_EXACT"}).run().field("phi");
    for (const char* change : {"transport.method=BICGSTAB", "transport.preconditioner=JACOBI", "transport.sweeps=5",
                               "reduction={strategy:ATOMIC}", "reduction={strategy:REPLICATED partitioner:BLOCKS}",
                               "reduction={strategy:PARTITIONED partitioner:METIS parts:7}"}) {
      JobCase job(GetParam(), text, {change});
      EXPECT_LT(relative_error(job.run().field("phi"), expected), 1e-8) << change;
      EXPECT_LE(job.last("relative_residual"), 1e-10) << change;
    }
  }
}

TEST_P(TransportMethods, MoreSweepsTakeFewerIterationsAndAPlainMeshFewCorrections) {
  double before = HUGE_VAL;
  for (const char* change : {"transport.preconditioner=JACOBI", "transport.sweeps=1", "transport.sweeps=4"}) {
    JobCase job(GetParam(), kConduction, {change, "mesh.box.distortion=0"});
    EXPECT_LT(job.run().metric("iterations"), before) << change;
    before = job.metric("iterations");
    EXPECT_LE(job.metric("corrections"), 3);  // one, and any that balance the fluxes
  }
}

TEST_P(TransportMethods, AFailedSolveSaysWhyAndKeepsItsProgress) {
  JobCase cut_short(GetParam(), kConduction, {"transport.max_iterations=25"});
  EXPECT_THAT(cut_short.run().failure(), mentions("ITERATION_LIMIT", "limit of 25", "raise transport.max_iterations"));
  EXPECT_LT(cut_short.last("relative_residual"), 0.05);
  for (const char* text : {kConduction, kObliqueStep}) {
    EXPECT_THAT(JobCase(GetParam(), text, {"transport.tolerance=1e-19"}).run().failure(),
                mentions("STAGNATED", "rounding floor", "use a transport.tolerance of"));
  }
  EXPECT_THAT(JobCase(GetParam(), kConduction, {"transport.max_iterations=2", "time={step:1 steps:5}"}).run().failure(),
              mentions("ITERATION_LIMIT", "the solve of step 1"));
}

TEST_P(TransportMethods, CopeWithOneCellInsulatorsAndNothingToSolve) {
  JobCase single(GetParam(), kConduction, {"mesh.box={cells:[1,1]}"});
  EXPECT_NEAR(single.run().field("phi").at(0), 0.5, 1e-12);
  JobCase split(GetParam(), kConduction,
                {"transport.coefficient.formula=abs(x - 0.5) > 0.1", "transport.initial.constant=0.25"});
  EXPECT_LT(transport_error(split.run(), "if(x < 0.4, 1, if(x > 0.6, 0, 0.25))"), 1e-8);
  JobCase nothing(GetParam(), kConduction,
                  {"transport.boundary.x_low.value.constant=0", "transport.initial.constant=3"});
  EXPECT_EQ(nothing.run().metric("iterations"), 0);
  EXPECT_EQ(transport_error(nothing, "0"), 0);
}

TEST_P(TransportMethods, ConvergeWithAFlowOnStretchedAndShearedMeshes) {
  for (const char* box :
       {"cells:[20,20] length:[5,1] element:TRIANGLE", "cells:[20,20] length:[20,1] element:TRIANGLE distortion:0.1",
        R"(cells:[20,20] x:"x + 2*y")"}) {
    for (const double coefficient : {0.1, 0.01, 1e-4}) {
      JobCase job(GetParam(), kObliqueStep,
                  {fmt::format("mesh.box={{{}}}", box), "transport.u.formula=4*y*(1 - y)", "transport.v.constant=0",
                   fmt::format("transport.coefficient.constant={}", coefficient), "transport.tolerance=1e-8"});
      EXPECT_EQ(job.run().failure(), "no error") << box << ", " << coefficient;
    }
  }
}

TEST_P(TransportMethods, ASlightFlowChangesTheAnswerSlightlyOnAnyMesh) {
  const std::string box = R"(mesh.box={cells:[16,16] element:TRIANGLE x:"x + 3*y"})";
  EXPECT_LT(relative_error(JobCase(GetParam(), kConduction, {box, "transport.u.constant=1e-9"}).run().field("phi"),
                           JobCase(GetParam(), kConduction, {box}).run().field("phi")),
            1e-7);
}

TEST_P(TransportMethods, FluxesBalanceThoughTheyAreSmallBesideTheRightHandSide) {
  JobCase job(GetParam(), kConduction,
              {"mesh.box={cells:[20,20] element:TRIANGLE}", "transport.coefficient.formula=if(x < 0.5, 400, 0.02)",
               "transport.tolerance=1e-5", "transport.boundary.x_low.value.constant=301",
               "transport.boundary.x_high.value.constant=300"});
  EXPECT_NEAR(net_inflow(job.run()) / 0.04, 0, 1e-5);
  JobCase uniform(GetParam(), kConduction, {"transport.boundary.x_high.value.constant=1"});
  EXPECT_EQ(uniform.run().failure(), "no error");
  EXPECT_THAT(uniform.sink.warnings, ::testing::IsEmpty());
}

TEST_P(TransportMethods, UnitsDoNotMatter) {
  const std::vector<double> expected = JobCase(GetParam(), kObliqueStep).run().field("phi");
  std::vector<double> scaled = JobCase(GetParam(), kObliqueStep,
                                       {"mesh.box.length=[1e-9,1e-9]", "transport.coefficient.constant=4e-13",
                                        "transport.boundary.x_low.value.constant=1e25"})
                                   .run()
                                   .field("phi");
  for (double& value : scaled) value /= 1e25;
  EXPECT_LT(relative_error(scaled, expected), 1e-8);
}

TEST_P(TransportMethods, WarnOfAnInflowWithNoCondition) {
  JobCase job(GetParam(), kObliqueStep,
              {R"(transport.boundary={on:"x_low" value{constant:1}})", "transport.coefficient.constant=0.1"});
  EXPECT_THAT(job.run().sink.warnings, ::testing::ElementsAre(mentions("the flow enters", "y = 0")));
  EXPECT_LT(transport_error(job, "1"), 1e-8);
}

INSTANTIATE_TEST_SUITE_P(, TransportMethods, float64_targets(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace sim::testing
