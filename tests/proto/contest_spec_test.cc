#include <algorithm>
#include <map>
#include <random>

#include "proto/spec/contests.h"
#include "proto/spec/entries.h"
#include "proto/spec/text_format.h"
#include "tests/support/failures.h"

namespace sim::testing {
namespace {

v1::Contest contest_from(const std::string& text) {
  v1::Contest contest;
  spec::parse_text_format(R"(name: "course" )" + text, contest);
  return spec::interpret_contest(contest);
}

v1::Entry graded_entry(const v1::Contest& contest, const std::vector<double>& seconds) {
  v1::Entry entry;
  entry.set_verdict(std::ranges::count(seconds, 0) > 0 ? v1::Entry::WRONG_ANSWER : v1::Entry::ACCEPTED);
  for (int index = 0; index < contest.problem_size(); ++index) {
    v1::ProblemResult& result = *entry.add_problems();
    result.set_number(contest.problem(index).number());
    result.set_verdict(seconds[index] > 0 ? v1::Entry::ACCEPTED : v1::Entry::WRONG_ANSWER);
    result.set_seconds(seconds[index]);
  }
  spec::score(entry, contest);
  return entry;
}

TEST(Contests, RefuseASettingOutOfRangeByName) {
  for (const std::string setting :
       {"repeats: 0", "gpus: 3", "time_limit_seconds: -1", "time_limit_seconds: nan", "processes: 0",
        "memory_mebibytes: 1", R"(student: "a b")", R"(deadline: "soon")"}) {
    EXPECT_THAT(failure_of([&] { contest_from("problem { number: 1 }" + setting); }),
                mentions("INVALID_INPUT", setting.substr(0, setting.find(':'))));
  }
  EXPECT_THAT(failure_of([] { contest_from(""); }), mentions("no problem"));
  EXPECT_THAT(failure_of([] { contest_from("problem { number: 2 } problem { number: 2 }"); }), mentions("twice"));
}

TEST(Deadlines, MeanTheSameHoweverTheyAreTyped) {
  for (const char* text : {"2030-03-01T17:00:00+09:00", "2030-03-01 17:00 +0900", " 2030-03-01t17:00+09 ",
                           "2030-03-01T08:00:00.0z", "2030-03-01 08:00 UTC", "2030-02-28T23:30-08:30"})
    EXPECT_EQ(spec::deadline_microseconds(spec::tidy_deadline(text)), 1'898'582'400'000'000) << text;
  for (const char* text : {"2030-03-01T17:00:00", "2030-03-01", "03/01/2030 17:00Z", "2030-02-30T17:00Z",
                           "2030-03-01T25:00Z", "2030-03-01 17:00 CST"})
    EXPECT_THAT(failure_of([&] { spec::tidy_deadline(text); }), mentions("offset from UTC")) << text;
}

TEST(Grades, HaveTheMedianAndItsSpread) {
  v1::ProblemResult result;
  for (const double seconds : {5.0, 1.0, 3.0, 100.0}) result.add_run_seconds(seconds);
  spec::summarise_times(result);
  EXPECT_EQ(result.seconds(), 4);
  EXPECT_EQ(result.spread(), 99.0 / 4);
}

TEST(Grades, AreTimedOnTheHiddenProblemsOrElseOnAll) {
  const v1::Contest open = contest_from("problem { number: 1 } problem { number: 2 }");
  EXPECT_EQ(graded_entry(open, {1, 2}).seconds(), 3);
  EXPECT_EQ(graded_entry(open, {0, 2}).points(), 1);
  const v1::Contest exam = contest_from(
      "problem { number: 1 } problem { number: 2 hidden: true points: 2.5 } problem { number: 3 hidden: true points: 4 "
      "}");
  EXPECT_EQ(graded_entry(exam, {1, 2, 4}).seconds(), 6);
  EXPECT_EQ(graded_entry(exam, {1, 2, 4}).points(), 6.5);
  EXPECT_TRUE(spec::is_better(graded_entry(exam, {9, 9, 9}), graded_entry(exam, {0, 1, 1})));
  EXPECT_TRUE(spec::is_better(graded_entry(exam, {0, 0, 9}), graded_entry(exam, {1, 1, 0})));
}

TEST(Leaderboards, RankEachStudentsFastestAcceptedEntryWithinAModel) {
  const v1::Contest contest = contest_from("problem { number: 1 }");
  std::mt19937 random(7);
  std::vector<v1::Entry> entries;
  std::map<std::string, std::map<std::string, std::pair<double, int>>> best;  // by model and student
  for (int time = 0; time < 500; ++time) {
    const auto seconds = static_cast<double>(random() % 20);
    v1::Entry& entry = entries.emplace_back(graded_entry(contest, {seconds}));
    entry.set_student("student" + std::to_string(random() % 30));
    entry.mutable_device()->set_name(random() % 2 == 0 ? "H100" : "T4");
    entry.mutable_create_time()->set_seconds(time);
    entry.set_disqualified(random() % 5 == 0 ? "copied" : "");
    entry.set_outdated(random() % 5 == 0);
    if (seconds == 0 || !entry.disqualified().empty() || entry.outdated()) continue;
    auto& own = best[entry.device().name()].try_emplace(entry.student(), seconds, time).first->second;
    own = std::min(own, {seconds, time});
  }
  std::ranges::shuffle(entries, random);
  const std::vector<v1::Leaderboard::Row> rows = spec::rank(entries);
  EXPECT_EQ(rows.size(), best["H100"].size() + best["T4"].size());
  for (const v1::Leaderboard::Row& row : rows) {
    const auto& rivals = best.at(row.device());
    const std::pair<double, int> own(row.seconds(), row.create_time().seconds());
    EXPECT_EQ(own, rivals.at(row.student()));
    EXPECT_EQ(row.rank(), std::ranges::count_if(rivals, [&](const auto& rival) { return rival.second <= own; }));
  }
}

}  // namespace
}  // namespace sim::testing
