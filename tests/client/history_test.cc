#include "client/history.h"

#include <random>

#include "kernels/device/cpu_backend.h"
#include "kernels/device/device_array.h"
#include "tests/support/devices.h"
#include "tests/support/failures.h"
#include "tests/support/job_case.h"
#include "tests/support/spinodal.h"

namespace sim::testing {
namespace {

using ::testing::ElementsAre;

struct Fault {
  std::int64_t step = -1;
  std::string stage{};
  std::int64_t cell = 0;
};

// Keeps a run's dumps. It spoils one value in the solver's own memory, as a wrong kernel would.
class Dumps : public RecordingSink {
 public:
  Dumps(const Solver& solver, Fault fault) : solver_(solver), fault_(std::move(fault)) {}

  void stage(const std::string& name, ArraySource& values) override {
    if (solver_.now().step + 1 == fault_.step && name == fault_.stage) {
      // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
      const_cast<double*>(dynamic_cast<DeviceArray<CpuBackend, double>&>(values).values())[fault_.cell] += 10;
    }
    keep(name, /*is_stage=*/true, values);
  }

  void snapshot(Instant now, FieldSet fields) override {
    for (const auto& [name, values] : fields) keep(name, /*is_stage=*/false, *values);
    history[now.step] = {now.time, std::exchange(arrays_, {})};
  }

  client::History history;

 private:
  void keep(const std::string& name, bool is_stage, ArraySource& values) {
    arrays_.push_back({name, is_stage, [shape = values.info().shape, copy = all_values(values)] {
                         return std::make_unique<HostArray<double>>(shape, copy);
                       }});
  }

  const Solver& solver_;
  Fault fault_;
  std::vector<client::KeptStep::Array> arrays_;
};

client::History dumps_of(Target target, Changes changes, const Fault& fault = {}) {
  changes.insert(changes.end(), {"time.steps=6", "output.dump_every=2"});
  const JobCase job(target, kSpinodal, changes);
  Dumps dumps(*job.solver, fault);
  std::ignore = failure_of([&] { run(*job.solver, job.plan(), dumps); });
  return dumps.history;
}

class Parting : public OnTarget {};

// The fault is in the run on the CPU in float64, which is then the answer; the reference is on each target in turn.
TEST_P(Parting, APlantedErrorIsTracedToItsStepStageAndCell) {
  const Changes changes = {spinodal_grid({32, 16}), "phase_field.scheme=ETDRK2"};
  const Target cpu{DeviceKind::kCpu, Precision::kFloat64};
  const client::History sound = dumps_of(GetParam(), changes);
  const client::Divergence agreeing = diverge(dumps_of(cpu, changes), sound, 1e-4);
  EXPECT_FALSE(agreeing.parting);
  EXPECT_EQ(agreeing.rows.size(), 1 + 3 * 9);

  std::mt19937 random(5);
  for (const char* stage : {"inverse.c", "cells.c", "forward.c", "modes.c", "cells.c.2", "forward.c.2"}) {
    const Fault fault{4, stage, static_cast<std::int64_t>(random() % 512)};
    const client::Divergence divergence = diverge(dumps_of(cpu, changes, fault), sound, 1e-4);
    const client::Divergence::Parting parting = divergence.parting.value_or(client::Divergence::Parting{});
    const client::Divergence::Row& row = divergence.rows.at(parting.row);
    EXPECT_EQ(std::tuple(row.step, row.name, parting.excess.cells), std::tuple(4, stage, 1));
    const std::int64_t width = row.name.starts_with("forward") || row.name.starts_with("modes") ? 34 : 32;
    EXPECT_THAT(parting.excess.first_cell, ElementsAre(fault.cell / width, fault.cell % width));
    EXPECT_NEAR(parting.excess.answer - parting.excess.reference, 10, 1e-3);
  }
}

INSTANTIATE_TEST_SUITE_P(, Parting, all_targets(), ::testing::PrintToStringParamName());

client::History history_of(const std::vector<std::vector<double>>& steps, double length = 1) {
  client::History history;
  for (std::int64_t step = 0; const std::vector<double>& values : steps) {
    history[step] = {
        static_cast<double>(step) * length,
        {{"f", false, [values] { return std::make_unique<HostArray<double>>(Shape{std::ssize(values)}, values); }}}};
    ++step;
  }
  return history;
}

TEST(Divergence, NamesTheFirstCellAndNotTheWorst) {
  const client::Divergence divergence = diverge(history_of({{4, 0.03, 1, NAN}}), history_of({{4, 0, 0, 0}}), 0.01);
  const Excess excess = divergence.parting.value_or(client::Divergence::Parting{}).excess;
  EXPECT_EQ(std::tuple(excess.cells, excess.first_cell, excess.answer), std::tuple(2, Shape{2}, 1));
}

TEST(Divergence, CountsWhatItCannotCompare) {
  const client::History answer = history_of({{1}, {2}, {3}});
  const client::Divergence divergence = diverge(answer, history_of({{1}, {INFINITY}, {4}, {5}}), 0);
  EXPECT_EQ(divergence.rows.size(), 2);
  EXPECT_TRUE(divergence.fails(0));
  EXPECT_EQ(std::pair(divergence.refused, divergence.lone_steps), std::pair(1L, 1L));
  EXPECT_THAT(divergence.first_refusal, mentions("step 1, f", "the reference"));
  EXPECT_EQ(diverge(answer, history_of({{1}, {9}, {9}}, 0.5), 0).steps_at_other_times, 2);
}

}  // namespace
}  // namespace sim::testing
