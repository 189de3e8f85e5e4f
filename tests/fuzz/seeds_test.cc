// The fuzzers' seeds. Those named good-* must be accepted, and the others refused.

#include <gtest/gtest.h>

#include "kernels/core/process.h"
#include "tests/fuzz/targets.h"

namespace sim::testing {
namespace {

void replay(const char* folder, bool (*accepts)(const std::string&)) {
  int count = 0;
  for (const fs::path& seed : fs::directory_iterator(program_folder() / "../tests/fuzz/seeds" / folder)) {
    EXPECT_EQ(accepts(read_file(seed, 1 << 20)), seed.filename().string().starts_with("good-")) << seed;
    ++count;
  }
  EXPECT_GT(count, 0);
}

TEST(FuzzSeeds, OfArchives) { replay("archive", fuzz::archive); }
TEST(FuzzSeeds, OfAtoms) { replay("atoms", fuzz::atoms); }
TEST(FuzzSeeds, OfContests) { replay("contest", fuzz::contest); }
TEST(FuzzSeeds, OfFormulas) { replay("formula", fuzz::formula); }
TEST(FuzzSeeds, OfMeshes) { replay("mesh", fuzz::mesh); }
TEST(FuzzSeeds, OfNpyFiles) { replay("npy", fuzz::npy); }
TEST(FuzzSeeds, OfProblems) { replay("problem", fuzz::problem); }
TEST(FuzzSeeds, OfSweeps) { replay("sweep", fuzz::sweep); }
TEST(FuzzSeeds, OfTables) { replay("table", fuzz::table); }
TEST(FuzzSeeds, OfUserLists) { replay("users", fuzz::users); }

}  // namespace
}  // namespace sim::testing
