// The GPU's own transforms, for periodic grids whose sides are powers of two.

#include "kernels/phase_field/script.h"
#include "kernels/spectral/line_source.h"
#include "kernels/spectral/passes.h"
#include "tests/support/devices.h"
#include "tests/support/each_variant.h"
#include "tests/support/failures.h"
#include "tests/support/job_case.h"
#include "tests/support/spinodal.h"

#ifdef SIM_WITH_CUDA
#include "kernels/device/cuda_check.h"
#include "kernels/device/cuda_compiler.h"
#endif

namespace sim::testing {
namespace {

using spectral::Assign;
using spectral::Space;
using ::testing::ElementsAre;

constexpr int kOldestSharedBytes = 64 << 10;

Grid periodic_grid(const std::vector<int>& cells) {
  return spec::read_grid(problem_from(kSpinodal, {spinodal_grid(cells)}).grid());
}

// Such as "<x*x>": an inverse leg along x, an action, and a forward leg.
std::vector<std::string> spell(const std::vector<spectral::Pass>& passes) {
  std::vector<std::string> words;
  words.reserve(passes.size());
  const auto leg = [](const std::optional<spectral::Leg>& of) {
    if (!of) return std::string();
    return of->direction == fft::Direction::kForward ? std::string{"xyz"[of->axis], '>'}
                                                     : std::string{'<', "xyz"[of->axis]};
  };
  for (const spectral::Pass& pass : passes)
    words.push_back(leg(pass.first) + (pass.action != nullptr ? "*" : "") + leg(pass.second));
  return words;
}

TEST(SpectralPasses, MoveACahnHilliardStepThroughMemoryOnceAnAxisAndWay) {
  const spec::Spec spec = spec::interpret(problem_from(kSpinodal, {spinodal_grid({16, 16, 16})}));
  phase_field::Script script(std::get<phase_field::Problem>(spec.model), DeviceKind::kGpu);
  const spectral::Passes passes(script.step, script.plan);
  EXPECT_THAT(spell(passes.opening), ElementsAre("<z", "<y"));
  EXPECT_THAT(spell(passes.middle), ElementsAre("<x*x>", "y>", "z>*<z", "<y"));
  EXPECT_THAT(spell(passes.closing), ElementsAre("<x*x>", "y>", "z>*"));
}

TEST(SpectralPasses, KeepALegFromPassingWhatUsesItsArrays) {
  spectral::Plan plan(periodic_grid({16, 16}), 0, DeviceKind::kGpu);
  const spectral::Array modes = plan.new_array();
  const spectral::Array values = plan.new_array();
  const auto spelt = [&](const spectral::Routine& between, const Assign& assign) {
    spectral::Routine routine = {spectral::Inverse{{}, modes, values}};
    append(routine, between);
    append(routine, {assign, spectral::Forward{{}, values, modes}});
    return spell(spectral::Passes(routine, plan).closing);
  };
  const Assign squared{Space::kCells, {{values, square(values)}}};
  EXPECT_THAT(spelt({}, squared), ElementsAre("<x*x>", "y>"));
  EXPECT_THAT(spelt({spectral::MakeHermitian{modes}}, squared), ElementsAre("<x", "*", "*x>", "y>"));
  EXPECT_THAT(spelt({}, {Space::kCells, {{values, square(values)}, {modes, values}}}),
              ElementsAre("<x", "*", "x>", "y>"));
}

TEST(LineShapes, FitTheCardOrLeaveTheGridToTheLibrary) {
  for (const Precision precision : {Precision::kFloat32, Precision::kFloat64}) {
    for (const int side : {16, 64, 512, 2048}) {
      for (const int axis : {0, 1}) {
        const auto shapes = spectral::line_shapes(periodic_grid({side, side}), precision, axis, kOldestSharedBytes);
        EXPECT_FALSE(shapes.empty()) << side;
        for (const spectral::LineShape& shape : shapes)
          EXPECT_LE(shape.shared_bytes(), kOldestSharedBytes) << shape.name();
      }
    }
    for (const int side : {8, 48, 1 << 15})
      EXPECT_TRUE(spectral::line_shapes(periodic_grid({16, side}), precision, 1, 227 << 10).empty()) << side;
  }
}

#ifdef SIM_WITH_CUDA
TEST(LineSource, CompilesForTheOldestCardWithoutAGpu) {
  spectral::Plan plan(periodic_grid({64, 32}), 0, DeviceKind::kGpu);
  const spectral::Array carried = plan.new_array();
  const spectral::Array other = plan.new_array();
  const pointwise::Expr noise = plan.graph().random(pointwise::Term::Kind::kNormal, 1, plan.new_dial());
  for (const int axis : {0, 1}) {
    const pointwise::Kernel kernel = plan.kernel_of(
        {Space::kCells, {{carried, carried * other + (axis == 0 ? noise : 1)}, {other, plan.coordinate(1)}}});
    const spectral::LineShape shape =
        spectral::line_shapes(plan.grid(), Precision::kFloat32, axis, kOldestSharedBytes).at(0);
    const std::string failure = failure_of(
        [&] { compile_cuda(spectral::LineSource(shape, kernel, carried.id()).text, 75, Contraction::kNone); });
    if (failure.starts_with("NO_SUCH_DEVICE")) GTEST_SKIP() << failure;
    EXPECT_EQ(failure, "no error");
  }
}

class Lines : public OnTarget {
 protected:
  static JobCase spinodal(const std::vector<int>& cells, Changes changes = {}, Target target = GetParam()) {
    changes.insert(changes.begin(), {spinodal_grid(cells), "time.steps=11"});
    return {target, kSpinodal, changes};
  }

  static void expect_the_answer_of_the_cpu(const std::vector<int>& cells, const Changes& changes = {}) {
    const std::vector<double> expected =
        spinodal(cells, changes, {DeviceKind::kCpu, Precision::kFloat64}).run().field("c");
    EXPECT_LT(relative_error(spinodal(cells, changes).run().field("c"), expected), by_precision(3e-6, 1e-13))
        << fmt::format("{} {}", cells, changes);
  }
};

// With no free energy, each semi-implicit step divides a wave by 1 + dt M kappa k^4.
TEST_P(Lines, DampEachWaveAsTheSchemeSays) {
  const auto wave = [](const char* along, int halves, int side) {
    return fmt::format("cos({}*pi*{}/{} + 0.3) / (1 + 0.1*5*2 * ({}*pi/{})^4)^N", halves, along, side, halves, side);
  };
  const std::string field = wave("x", 6, 64) + " + " + wave("y", 14, 32) + " + " + wave("z", 2, 16);
  const auto after = [&](int steps) {
    std::string text = field;
    for (std::size_t at = 0; (at = text.find('N')) != std::string::npos;) text.replace(at, 1, std::to_string(steps));
    return text;
  };
  JobCase job =
      spinodal({64, 32, 16}, {"phase_field.free_energy=0*rho*c", "phase_field.field.c.initial.formula=" + after(0)});
  EXPECT_LT(job.run().error("c", after(11)), by_precision(2e-6, 1e-14));
}

TEST_P(Lines, GiveTheAnswerOfTheCpuAtEveryLength) {
  for (const std::vector<int>& cells :
       std::vector<std::vector<int>>{{16, 8192}, {8192, 16}, {32, 1024}, {256, 128}, {16, 512, 32}})
    expect_the_answer_of_the_cpu(cells);
}

TEST_P(Lines, CarryEveryKindOfStep) {
  constexpr const char* kTwoFields = R"txt(phase_field.field=[
    { name: "c" conserved: true kappa { constant: 2 } mobility { constant: 1 } initial { formula: "uniform()" } },
    { name: "p" kappa { constant: 1 } mobility { constant: 1 } initial { formula: "uniform()" } }])txt";
  for (const Changes& changes :
       {Changes{"phase_field.scheme=ETDRK4", "phase_field.field.c.source.formula=sin(t+x*y)/99"},
        {"phase_field.field.c.mobility.formula=20*c*(1-c)", "phase_field.field.c.noise.formula=1e-5"},
        {"phase_field.field.c.conserved=false", "phase_field.field.c.mobility.formula=1+c",
         "phase_field.scheme=ETDRK2"},
        {kTwoFields, "phase_field.free_energy=rho*(c-p)^2/9 + p^4/4"}})
    expect_the_answer_of_the_cpu({32, 64}, changes);
}

TEST_P(Lines, GiveTheSameBitsInEveryShapeAndHoweverARunIsSplit) {
  const std::vector<double> by_default = spinodal({64, 128, 32}).run().field("c");
  const auto run = [&](const std::string& name) {
    const JobCase job = spinodal({64, 128, 32});
    for (std::int64_t step = std::ssize(name) % 3 + 1; !job.solver->finished(); step += 3) job.solver->advance({step});
    EXPECT_TRUE(job.field("c") == by_default) << name;
  };
  EXPECT_GE(for_each_variant(run, 5), 6);
}

TEST_P(Lines, AndAdvectionFitASmallCard) {
  constexpr const char* kLargeAdvection = R"txt(
    grid { cells: [1500, 1400] spacing: [1, 1] } time { step: 1 steps: 13 }
    advection { ink { formula: "uniform()" } u { formula: "sin(y/99)/2" } v { formula: "cos(x/99)/2" } })txt";
  const auto answers = [] {
    return std::pair(spinodal({32, 2048}).run().field("c"), JobCase(GetParam(), kLargeAdvection).run().field("ink"));
  };
  const auto on_this_card = answers();
  const int before = std::exchange(shared_bytes_limit(), kOldestSharedBytes);
  const auto on_a_small_one = answers();
  shared_bytes_limit() = before;
  EXPECT_TRUE(on_a_small_one == on_this_card);
}

INSTANTIATE_TEST_SUITE_P(, Lines,
                         ::testing::Values(Target{DeviceKind::kGpu, Precision::kFloat32},
                                           Target{DeviceKind::kGpu, Precision::kFloat64}),
                         ::testing::PrintToStringParamName());
#endif

}  // namespace
}  // namespace sim::testing
