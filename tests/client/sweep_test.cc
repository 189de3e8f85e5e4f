#include "client/sweep.h"

#include <fmt/ranges.h>

#include <random>

#include "tests/support/failures.h"
#include "tests/support/problems.h"

namespace sim::testing {
namespace {

using ::testing::ElementsAre;

std::vector<std::string> values_of(const std::string& list) { return client::parse_sweep("path=" + list).values; }

TEST(Sweep, SplitsOnlyAtCommasOutsideBracketsAndQuotes) {
  EXPECT_THAT(values_of("1, 2 ,5"), ElementsAre("1", "2", "5"));
  EXPECT_THAT(values_of("[8,8],[16,16]"), ElementsAre("[8,8]", "[16,16]"));
  EXPECT_THAT(values_of("if(x==1,max(x,y),0),x"), ElementsAre("if(x==1,max(x,y),0)", "x"));
  EXPECT_THAT(values_of(R"("a,(b",'c,"d',{formula: "e\",}"})"), ElementsAre("a,(b", "c,\"d", R"({formula: "e\",}"})"));
}

TEST(Sweep, GivesBackAnyValuesThatWereJoined) {
  std::mt19937 random(5);
  const std::function<std::string(int)> value = [&](int depth) -> std::string {
    if (depth == 0) return random() % 2 == 0 ? "x" : R"(s"],("t)";
    const std::string_view pair = std::array{"()", "[]", "{}"}.at(random() % 3);
    return fmt::format("{}{},{}{}", pair[0], value(depth - 1), value(0), pair[1]);
  };
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<std::string> values(1 + random() % 5);
    std::ranges::generate(values, [&] { return value(static_cast<int>(random() % 4)); });
    EXPECT_EQ(values_of(fmt::to_string(fmt::join(values, ","))), values);
  }
}

TEST(Sweep, IsRefusedWithTheCause) {
  for (const auto& [list, complaint] : {std::pair{"", "value 1 is empty"},
                                        {"1,,2", "value 2 is empty"},
                                        {"1,2,", "value 3 is empty"},
                                        {"[1,2", "closing ] is missing"},
                                        {"(1],2", "] closes nothing"},
                                        {"\"a,b", "closing \" is missing"}})
    EXPECT_THAT(failure_of([text = list] { values_of(text); }), mentions("--sweep path=", complaint));
  const client::SweepAxis many{{"seed"}, std::vector<std::string>(101, "1")};
  EXPECT_THAT(failure_of([&] { client::expand_sweep({}, {many, {{"time.steps"}, many.values}}); }),
              mentions("10201 jobs"));
  EXPECT_THAT(failure_of([&] { client::expand_sweep({}, {many, many}); }), mentions("swept twice"));
  EXPECT_THAT(failure_of([] { client::expand_sweep({}, {client::parse_sweep("seed=1,two")}); }),
              mentions("--sweep seed=two"));
}

TEST(Sweep, IsTheProductWithTheLastAxisFastest) {
  const v1::SubmitGroupRequest group =
      client::expand_sweep(small_problem(), {client::parse_sweep("seed=1,2"), client::parse_sweep("time.steps=7,8,9")});
  std::vector<std::string> members;
  for (const auto& member : group.members()) {
    members.push_back(fmt::format("{}{}", member.problem().seed(), member.problem().time().steps()));
    EXPECT_EQ(members.back(), member.settings().at("seed") + member.settings().at("time.steps"));
  }
  EXPECT_THAT(members, ElementsAre("17", "18", "19", "27", "28", "29"));
}

}  // namespace
}  // namespace sim::testing
