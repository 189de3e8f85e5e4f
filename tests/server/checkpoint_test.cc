// A run that is saved and restored gives the bits of an unbroken one, and so does a run that is looked at.

#include <bit>

#include "server/runner/stored_fields.h"
#include "tests/support/devices.h"
#include "tests/support/failures.h"
#include "tests/support/job_case.h"

namespace sim::testing {
namespace {

using Bits = std::vector<std::uint64_t>;

Bits bits_of(const std::vector<double>& values) {
  Bits bits(values.size());
  std::ranges::transform(values, bits.begin(), [](double value) { return std::bit_cast<std::uint64_t>(value); });
  return bits;
}

// Everything that a run gives out, in order.
using Output = std::vector<std::pair<std::string, Bits>>;

struct Saved {
  std::map<std::string, double> numbers;
  std::map<std::string, std::pair<ArrayInfo, std::vector<double>>> arrays;
  Output output;
  Instant now;
  bool at_fork;

  [[nodiscard]] SavedState state() const {
    SavedState state{numbers, {}};
    for (const auto& [name, array] : arrays) {
      state.arrays[name] =
          in_precision(array.first.precision, std::make_unique<HostArray<double>>(array.first.shape, array.second));
    }
    return state;
  }
};

// Saves at every pause.
class SavingRun : public RunSink {
 public:
  SavingRun(Target target, const std::string& text, const Changes& changes, const Saved* from = nullptr,
            bool is_watched = false)
      : is_watched_(is_watched) {
    JobCase job(target, text, changes);
    if (from != nullptr) output = from->output;
    const LoopState state = from == nullptr ? LoopState() : restore(*job.solver, from->state());
    const Instant end = run(*job.solver, job.plan(), *this, state).now;
    add(end, job.solver->fields());
    output.emplace_back(job.failure(), Bits());
  }

  bool cancelled() override { return false; }
  void progress(const RunProgress& /*progress*/) override {}
  void warning(const std::string& text) override { output.emplace_back(text, Bits()); }

  bool pause(const Pause& pause) override {
    const SavedState state = pause.save();
    Saved& copy = saves.emplace_back(Saved{state.numbers, {}, output, pause.now, pause.at_fork});
    for (const auto& [name, array] : state.arrays) copy.arrays[name] = {array->info(), all_values(*array)};
    return true;
  }

  void series_row(Instant now, const std::vector<Scalar>& values) override {
    for (const auto& [name, value] : values) add(now, name, {now.time, value});
  }

  void stage(const std::string& /*name*/, ArraySource& /*values*/) override {}
  void snapshot(Instant now, FieldSet fields) override { add(now, fields); }

  bool wants_preview() override { return is_watched_; }

  void preview(Instant /*now*/, const std::function<FieldSet()>& fields) override {
    for (const auto& [name, field] : fields()) values_previewed += all_values(*field).size();
  }

  Output output;
  std::vector<Saved> saves;
  std::size_t values_previewed = 0;

 private:
  void add(Instant now, const FieldSet& fields) {
    for (const auto& [name, field] : fields) add(now, name, all_values(*field));
  }

  void add(Instant now, const std::string& name, const std::vector<double>& values) {
    output.emplace_back(name + " at step " + std::to_string(now.step), bits_of(values));
  }

  bool is_watched_;
};

void expect_same(const Output& actual, const Output& expected) {
  const auto [ours, theirs] = std::ranges::mismatch(actual, expected);
  EXPECT_TRUE(ours == actual.end() && theirs == expected.end())
      << (ours == actual.end() ? "nothing" : ours->first) << " differs from "
      << (theirs == expected.end() ? "nothing" : theirs->first);
}

constexpr const char* kAdvection = R"text(
  grid { cells: [67, 45] length: [1, 1] periodic: [true, false] } time { step: 0.004 end: 0.103 }
  advection { ink { formula: "uniform()" } u { formula: "sin(2*pi*y)" } v { constant: 0.5 } }
  output { series_every: 3 snapshot_times: [0, 0.03, 0.1] })text";

constexpr const char* kPhaseField = R"text(
  grid { cells: [24, 18] spacing: [1, 1] periodic: [true, true] } time { step: 0.1 end: 2.05 }
  phase_field {
    free_energy: "(c^2 - 1)^2 / 4 + c^2*eta^2 / 8"
    field { name: "c" conserved: true kappa { constant: 1 } initial { formula: "0.2*normal()" } }
    field { name: "eta" kappa { constant: 2 } source { formula: "0.1*sin(t + x)" } initial { formula: "uniform()" } } }
  output { series_every: 3 snapshot_times: [0.33, 1.27] })text";

constexpr const char* kFlow = R"text(
  grid { cells: [32, 16] length: [2, 1] } time { step: 0.005 end: 0.103 }
  incompressible_flow {
    viscosity: 0.01
    boundary { on: "x_low" u { formula: "y*(1-y)*(4 + sin(20*t))" } }
    boundary { on: "x_high" outflow: true } }
  output { series_every: 3 snapshot_every: 7 })text";

constexpr const char* kPoisson = R"text(
  grid { cells: [64, 48] length: [1, 1] }
  poisson {
    coefficient { formula: "exp(4*uniform())" } source { formula: "sin(9*x*y)" } tolerance: 1e-6
    boundary { on: "x_low" value { constant: 1 } } }
  output { snapshot_every: 2 })text";

constexpr const char* kShockTube = R"text(
  mesh { box { cells: [12, 2, 2] element: PRISM distortion: 0.1 } } time { step: 0.004 end: 0.103 }
  euler { initial { pressure { formula: "if(x < 0.5, 1, 0.5)" } } }
  output { series_every: 3 snapshot_every: 7 })text";

constexpr const char* kWedge = R"text(
  mesh { box { cells: [9, 6] element: TRIANGLE y: "y + (1 - y)*x^2/8" } }
  euler { mach: 2 wall: "y_low" far_field: ["x_low", "x_high", "y_high"] tolerance: 1e-4 cfl: 1 }
  output { series_every: 15 })text";

constexpr const char* kHotAtoms = R"text(
  time { step: 0.004 end: 0.103 }
  molecular_dynamics { atoms { fcc { cells: [4, 3, 3] density: 0.8 temperature: 5 } } cutoff: 2.5 }
  output { series_every: 3 snapshot_every: 7 })text";

constexpr const char* kGrains = R"text(
  grid { cells: [150, 40] spacing: [1, 1] periodic: [true, false] } time { step: 0.004 end: 0.103 }
  solidification { temperature { constant: -0.6 } diffusivity: 2 anisotropy: 0.05 noise: 0.1
                   random_nuclei { rate: 0.005 radius: 3 } }
  output { series_every: 3 snapshot_every: 7 })text";

constexpr const char* kSteadyTransport = R"text(
  mesh { box { cells: [7, 6] element: TRIANGLE distortion: 0.1 } }
  transport { source { formula: "x" } boundary { on: "x_low" value { formula: "y^2" } } tolerance: 1e-6 }
  output { series_every: 5 })text";

constexpr const char* kTransport = R"text(
  mesh { box { cells: [4, 3, 2] distortion: 0.1 } } time { step: 0.004 end: 0.103 }
  transport { scheme: BDF2 u { formula: "9*t + y" } boundary { on: "x_low" value { formula: "sin(40*t)" } } }
  output { series_every: 3 snapshot_every: 7 })text";

struct Variant {
  const char* text;
  Changes changes;
};

std::vector<Variant> variants(Precision precision) {
  std::vector<Variant> all = {
      {kAdvection, {}},
      {kPhaseField, {"phase_field.field.c.noise.constant=1e-3"}},
      {kPhaseField, {"phase_field.scheme=ETDRK4", "grid.periodic=[false,true]"}},
      {kPhaseField, {"phase_field.field.c.mobility.formula=1-c^2/2"}},
      {kPhaseField, {"phase_field.scheme=ETDRK2", "time.tolerance=1e-3", "time.longest_step=1"}},
      {kPhaseField, {"time.tolerance=1e-2", "time.longest_step=0.2"}},
      {kPhaseField,
       {"phase_field.discretization=FINITE_DIFFERENCE", "time.step=0.02", "output.series_every=17",
        "phase_field.field.c.noise.constant=1e-3"}},
      {kGrains, {}},
      {kTransport, {}},
      {kSteadyTransport, {"transport.sweeps=1"}},
      {kSteadyTransport, {"transport.u.constant=30"}},
      {kFlow, {}},
      {kFlow, {"incompressible_flow.pressure_method=MULTIGRID"}},
      {kShockTube, {}},
      {kHotAtoms, {"molecular_dynamics.unwrap=true", "molecular_dynamics.rdf={every: 4 from_step: 5}"}},
      {kHotAtoms, {"molecular_dynamics.thermostat.temperature=2", "reduction.partitioner=COORDINATE"}},
      {kHotAtoms, {"molecular_dynamics.rebuild_every=10"}},
      {kWedge, {}},
      {kWedge, {"euler.scheme=ROE"}},
      {kPoisson, {"poisson.method=MULTIGRID"}},
      {kPoisson, {"poisson.method=ADDITIVE_CORRECTION"}},
      {kPoisson, {"poisson.method=INTERPOLATED_STENCIL", "poisson.coefficient.constant=1"}},
      {kPoisson, {"poisson.max_iterations=4"}}};
  for (Variant& variant : all)
    variant.changes.emplace_back(precision == Precision::kFloat32 ? "precision=FLOAT32" : "precision=FLOAT64");
  return all;
}

class Checkpoints : public OnTarget {};
INSTANTIATE_TEST_SUITE_P(, Checkpoints, all_targets(), ::testing::PrintToStringParamName());

TEST_P(Checkpoints, GiveTheBitsOfAnUnbrokenRunFromEveryPause) {
  for (const auto& [text, changes] : variants(GetParam().precision)) {
    SCOPED_TRACE(text + ::testing::PrintToString(changes));
    const SavingRun unbroken(GetParam(), text, changes);
    ASSERT_GE(unbroken.saves.size(), 2);
    for (const Saved& saved : unbroken.saves) {
      SCOPED_TRACE(saved.now.step);
      expect_same(SavingRun(GetParam(), text, changes, &saved).output, unbroken.output);
    }
  }
}

class Previews : public OnTarget {};
INSTANTIATE_TEST_SUITE_P(, Previews, all_targets(), ::testing::PrintToStringParamName());

TEST_P(Previews, ChangeNoBitOfARun) {
  for (const auto& [text, changes] : variants(GetParam().precision)) {
    SCOPED_TRACE(text + ::testing::PrintToString(changes));
    const SavingRun watched(GetParam(), text, changes, nullptr, /*is_watched=*/true);
    ASSERT_GT(watched.values_previewed, 0);
    expect_same(watched.output, SavingRun(GetParam(), text, changes).output);
  }
}

TEST_P(Checkpoints, OfAShorterRunLeadToTheBitsOfALongerOne) {
  for (const auto& [text, changes] : variants(GetParam().precision)) {
    SCOPED_TRACE(text + ::testing::PrintToString(changes));
    // The tolerance of a transport also shapes its last corrections.
    if (changes.front() == "poisson.max_iterations=4" || text == kSteadyTransport) continue;
    const std::map<const char*, const char*> further{
        {kPhaseField, "time.end=3.33"}, {kPoisson, "poisson.tolerance=1e-9"}, {kWedge, "euler.tolerance=1e-6"}};
    Changes longer = changes;
    longer.emplace_back(further.contains(text) ? further.at(text) : "time.end=0.2");
    const SavingRun shorter(GetParam(), text, changes);
    ASSERT_EQ(shorter.saves.back().at_fork, text != kPoisson);
    expect_same(SavingRun(GetParam(), text, longer, &shorter.saves.back()).output,
                SavingRun(GetParam(), text, longer).output);
  }
}

TEST(Checkpoint, OfAnotherShapeOrWithAPartMissingIsCorrupt) {
  Saved saved = SavingRun({}, kPhaseField, {}).saves.front();
  EXPECT_THAT(failure_of([&] { const SavingRun other({}, kPhaseField, {"grid.cells=[24,20]"}, &saved); }),
              mentions("CORRUPT_DATA", "with shape"));
  saved.numbers.erase("loop.next_look");
  EXPECT_THAT(failure_of([&] { const SavingRun same({}, kPhaseField, {}, &saved); }),
              mentions("CORRUPT_DATA", "loop.next_look"));
}

TEST(StoredFields, AreThoseOfThePlanInItsPrecision) {
  const auto stored = [](double value, const OutputPlan& plan) {
    FieldSet fields;
    for (const char* name : {"a", "b"})
      fields[name] = std::make_unique<HostArray<double>>(Shape{2}, std::vector{0.1, value});
    return as_stored(std::move(fields), plan);
  };
  const FieldSet narrow = stored(3, {.fields = {"b"}, .precision = Precision::kFloat32});
  ASSERT_EQ(narrow.size(), 1);
  EXPECT_THAT(all_values(*narrow.at("b")), ::testing::ElementsAre(0.1F, 3));
  EXPECT_THAT(all_values(*stored(1e39, {}).at("a")), ::testing::ElementsAre(0.1, 1e39));
  EXPECT_THAT(failure_of([&] { all_values(*stored(1e39, {.precision = Precision::kFloat32}).at("a")); }),
              mentions("output.precision: a", "too large for FLOAT32"));
}

}  // namespace
}  // namespace sim::testing
