// What ranks and their worker read of the host and of the launcher.

#include <gmock/gmock.h>

#include "server/ranks/last_words.h"
#include "server/ranks/placement.h"

namespace sim::testing {
namespace {

TEST(RankLaunch, ReadsTheKernelsListsOfCores) {
  EXPECT_THAT(cores_in("0-2,48-49,7\n"), ::testing::ElementsAre(0, 1, 2, 7, 48, 49));
  EXPECT_THAT(cores_in("5"), ::testing::ElementsAre(5));
  EXPECT_THAT(cores_in("\n"), ::testing::IsEmpty());
}

TEST(RankLaunch, FindsTheFirstRanksErrorAmongTheLaunchersOutput) {
  const std::string output = "srun: warning\n1: " + last_words(3, {Reason::kOutOfMemory, "no room\nat all"}) +
                             last_words(1, {Reason::kInternal, "a later one"});
  const Error found = last_words_in(output).value_or(Error(Reason::kInternal, "none"));
  EXPECT_EQ(found.reason(), Reason::kOutOfMemory);
  EXPECT_STREQ(found.what(), "on rank 3: no room at all");
  EXPECT_FALSE(last_words_in("mpirun noticed that process rank 1 exited on signal 9"));
}

}  // namespace
}  // namespace sim::testing
