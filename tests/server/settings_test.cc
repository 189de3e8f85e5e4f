#include "server/config/settings.h"

#include "tests/support/failures.h"
#include "tests/support/scratch_folder.h"

namespace sim::testing {
namespace {

class ConfigFile : public ::testing::Test {
 protected:
  Settings read(const std::string& text) { return interpret(read_config(folder_.file("simserve.txtpb", text))); }

  ScratchFolder folder_;
};

TEST_F(ConfigFile, KeepsEveryJobByDefault) {
  const Settings settings = read(R"(data: "/srv/data")");
  EXPECT_THAT(settings.listen, ::testing::ElementsAre("unix:/srv/data/simserve.sock"));
  EXPECT_FALSE(settings.retention.job_seconds || settings.retention.bytes || settings.idle_exit_seconds);
}

TEST_F(ConfigFile, HasPathsFromItsOwnFolderAndAmountsInItsUnits) {
  const Settings settings = read(
      "\xef\xbb\xbf"
      "data: 'jobs'\r\nlisten: 'unix:s.sock'\r\nretention { days: 0.5 gibibytes: 2 }");
  EXPECT_EQ(settings.data, folder_.path() / "jobs");
  EXPECT_THAT(settings.listen, ::testing::ElementsAre("unix:" + (folder_.path() / "s.sock").string()));
  EXPECT_EQ(settings.retention.job_seconds, 43200);
  EXPECT_EQ(settings.retention.bytes, std::int64_t{2} << 30);
}

TEST_F(ConfigFile, IsRefusedWithTheFieldAtFault) {
  for (const auto& [text, complaint] : {std::pair{"retention { days: 0 }", "retention.days: 0 is not from"},
                                        {"checkpoint_seconds: nan", "checkpoint_seconds: nan"},
                                        {"limits { queued_jobs: -1 }", "limits.queued_jobs: -1"},
                                        {"limits { snapshot_gibibytes: 1e30 }", "limits.snapshot_gibibytes"},
                                        {"data: '~/jobs'", "only a shell knows ~"},
                                        {"tls { key: 'k.pem' }", "both certificate and key"},
                                        {"workers { cpu_count: 0 }", "workers.cpu_count: 0"},
                                        {"retention { day: 3 }", "day"}}) {
    EXPECT_THAT(failure_of([&, file = text] { read(file); }), mentions("INVALID_INPUT", "simserve.txtpb", complaint));
  }
}

}  // namespace
}  // namespace sim::testing
