#include <fmt/format.h>

#include "proto/spec/text_format.h"
#include "server/slurm/section.h"
#include "tests/support/failures.h"

namespace sim::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Key;

Settings with_config(const std::string& text) {
  config::v1::Config config;
  spec::parse_text_format(text, config);
  return interpret(config);
}

TEST(SlurmSection, TurnsLocalWorkersOffUnlessTheyAreAskedFor) {
  EXPECT_TRUE(with_config("").local_workers);
  EXPECT_FALSE(with_config("slurm {}").local_workers);
  EXPECT_THAT(slurm::supplies_of(with_config("slurm {}")), ElementsAre(Key(v1::Device::CPU), Key(v1::Device::GPU)));
  EXPECT_THAT(slurm::supplies_of(with_config("slurm {} local_workers: true")), ElementsAre(Key(v1::Device::GPU)));
  const Settings both = with_config("slurm { gpus: 2 } slurm { gpus: 0 }");
  EXPECT_THAT(slurm::Section(both, both.slurm[0]).job.script(""), mentions("--gpus 2 --cpu-workers 0"));
  EXPECT_THAT(slurm::Section(both, both.slurm[1]).job.script(""), mentions("--gpus 0 --cpu-workers 1"));
}

TEST(SlurmSection, ReadsTimesAsSlurmDoes) {
  for (const auto& [text, minutes] :
       {std::pair{"30", 30}, {" 4:00:00", 240}, {"0:01:01", 2}, {"2-3", 3060}, {"1-0:30", 1470}, {"1-00:00:30", 1441}})
    EXPECT_EQ(with_config(fmt::format("slurm {{ time: '{}' }}", text)).slurm[0].minutes, minutes) << text;
}

TEST(SlurmSection, IsRefusedWithTheFieldAtFault) {
  for (const auto& [text, complaint] : {std::pair{"slurm { time: '4:00' }", "as minutes and seconds"},
                                        {"slurm { time: '4h' }", "slurm.time"},
                                        {"slurm { time: '0' }", "from a minute to a year"},
                                        {"slurm { flag: 'mem=4G' }", "slurm.flag"},
                                        {"slurm { flag: '--mem=4G\\nreboot' }", "one line"},
                                        {"slurm { flag: '--mem=4G -N2' }", "most_nodes"},
                                        {"slurm { flag: '--gres=gpu:2' }", "the fields `gpus`"},
                                        {"slurm { flag: '--gres tmp:1,gpu' }", "the fields `gpus`"},
                                        {"slurm { flag: '--mem=4G --gres=tmp:1' }", "a flag of its own"},
                                        {"slurm { flag: '--signal=B:USR1@120' }", "`stop_seconds`"},
                                        {"slurm { prologue: '#SBATCH --mem=4G' }", "make it a `flag`"},
                                        {"slurm { partition: 'a b' }", "one word"},
                                        {"slurm { most_allocations: 0 }", "slurm.most_allocations"},
                                        {"slurm {} slurm { gpus: 4 }", "at most one section with GPUs"},
                                        {"advertise: '0.0.0.0:7070'", "cannot dial"},
                                        {"advertise: 'login1'", "advertise: \"login1\" is not an address"}}) {
    EXPECT_THAT(failure_of([config = text] { with_config(config); }), mentions("INVALID_INPUT", complaint));
  }
}

TEST(SlurmSection, MergesItsResourcesAndWarnsItsWorkerBeforeTheTimeLimit) {
  const Settings settings = with_config(
      "slurm { gpus: 2 gpu_type: 'h100' flag: '#SBATCH --gres tmp:10 ' flag: '--gres-flags=enforce-binding' } "
      "stop_seconds: 90");
  const slurm::BatchJob job = slurm::Section(settings, settings.slurm[0]).job;
  EXPECT_THAT(job.options(),
              ::testing::AllOf(Contains("--gres=tmp:10,gpu:h100:2"), Contains("--time=60"), Contains("--no-requeue")));
  EXPECT_THAT(job.script(""), mentions("#SBATCH --signal=B:TERM@90\n#SBATCH --gres-flags=enforce-binding\n"));
}

TEST(SlurmOutput, GivesAJobsIdAmongASitesOwnLines) {
  for (const char* output : {"4711\n", "4711;cluster\n", "Your account has 12 hours left\n4711\r\nThank you\n"})
    EXPECT_EQ(slurm::read_job_id(output), "4711");
  EXPECT_THAT(failure_of([] { slurm::read_job_id("Queued\n"); }), mentions("no job id", "Queued"));
}

TEST(SlurmOutput, TakesAnUnknownStateForALiveOne) {
  const std::vector<slurm::Listing> jobs = slurm::read_listings(
      "CLUSTER: a\nx|7|NEW_STATE||N/A|None|(null)\nmine|or not|8|RUNNING\ny|9|FAILED|n1|now|NonZeroExitCode|simserve: "
      "a|b\tc\t\n");
  ASSERT_EQ(jobs.size(), 2);
  EXPECT_FALSE(jobs[0].is_over());
  EXPECT_EQ(jobs[0].start + jobs[0].reason + slurm::errors_in(jobs[0].comment), "");
  EXPECT_TRUE(jobs[1].is_over());
  EXPECT_EQ(slurm::errors_in(jobs[1].comment), "a|b\nc");
}

TEST(SlurmBackOff, DoublesOnceARoundAndThenPauses) {
  using Stage = slurm::BackOff::Stage;
  const slurm::BackOff::Clock::time_point now;
  slurm::BackOff back_off(10);
  for (const int seconds : {10, 20, 40, 80, 3600, 3600}) {
    const std::int64_t round = back_off.round();
    for (int allocation = 0; allocation < 3; ++allocation) back_off.fail(round, Stage::kNode, "no module", now);
    back_off.succeed(Stage::kSubmission);
    EXPECT_EQ(back_off.retry_time(), now + std::chrono::seconds(seconds));
    EXPECT_EQ(back_off.is_paused(now), seconds == 3600);
  }
  back_off.succeed(Stage::kNode);
  back_off.fail(back_off.round(), Stage::kSubmission, "timed out", now);
  EXPECT_EQ(back_off.failures(), 1);
  back_off.succeed(Stage::kSubmission);
  EXPECT_FALSE(back_off.is_waiting(now));
}

}  // namespace
}  // namespace sim::testing
