#include "client/formats/problem_file.h"

#include <google/protobuf/util/message_differencer.h>

#include "client/input_files.h"
#include "tests/support/failures.h"
#include "tests/support/problems.h"
#include "tests/support/scratch_folder.h"

namespace sim::testing {
namespace {

using google::protobuf::util::MessageDifferencer;

class ProblemFile : public ::testing::Test {
 protected:
  [[nodiscard]] std::string refusal(const std::string& name, const std::string& contents) const {
    return failure_of([&] { client::read_problem(folder_.file(name, contents)); });
  }

  ScratchFolder folder_;
};

TEST_F(ProblemFile, SurvivesEveryFormat) {
  const v1::Problem problem = small_problem(
      {"name=Ünï \"q\" \\", "parameters.a=0.1", "seed=18446744073709551615", "check.tolerance=0", "time.steps=0"});
  for (const char* name : {"a.pb", "a.txtpb", "a.pbtxt", "a.textproto", "a.json", "A.JSON"}) {
    client::write_problem(folder_.path() / name, problem);
    EXPECT_TRUE(MessageDifferencer::Equals(client::read_problem(folder_.path() / name), problem)) << name;
  }
}

TEST_F(ProblemFile, MayHaveAByteOrderMarkAndCrlf) {
  EXPECT_EQ(client::read_problem(folder_.file("a.txtpb", "\xef\xbb\xbf# note\r\ntime {\r\n steps: 7\r\n}\r\n"))
                .time()
                .steps(),
            7);
  EXPECT_EQ(
      client::read_problem(folder_.file("a.json", "\xef\xbb\xbf{\r\n\"time\": {\"steps\": 7}\r\n}")).time().steps(), 7);
}

TEST_F(ProblemFile, SyntaxErrorsGiveLineAndColumn) {
  EXPECT_THAT(refusal("a.txtpb", "name: \"a\"\ntime { step 1 }"), mentions("a.txtpb: line 2, column 13"));
  EXPECT_THAT(refusal("a.txtpb", "name: \"a\"\ntime { step: 1"), mentions("a.txtpb: line 2, column 15"));
  EXPECT_THAT(refusal("a.json", "{\n \"time\": {\"step\": 1,}\n}"), mentions("a.json: ", "line 2, column 21"));
}

TEST_F(ProblemFile, UnknownFieldsAreNamed) {
  EXPECT_THAT(refusal("a.txtpb", "grid { cell: 3 }"), mentions("line 1", "\"cell\"", "Its fields are cells, length"));
  EXPECT_THAT(refusal("a.json", R"({"grid": {"cell": 3}})"), mentions("a.json", "grid", "cell"));
  EXPECT_THAT(refusal("a.pb", "\x12\x03\x98\x06\x01"), mentions("a.pb: grid: unknown field number 99 in sim.v1.Grid"));
}

TEST_F(ProblemFile, NothingMayBeGivenTwice) {
  EXPECT_THAT(refusal("a.txtpb", "parameters { key: 'k' value: 1 } parameters { key: 'k' value: 2 }"),
              mentions("parameters.k is given twice"));
  EXPECT_THAT(refusal("a.txtpb", "time { steps: 1 end: 2 }"), mentions("\"end\"", "\"steps\""));
  EXPECT_THAT(refusal("a.txtpb", "time { step: 1 step: 2 }"), mentions("\"step\" is specified multiple times"));
  EXPECT_THAT(refusal("a.json", R"({"parameters": {"k": 1, "k": 2}})"), mentions("\"k\" is given twice"));
  v1::Problem one;
  (*one.mutable_parameters())["k"] = 1;
  EXPECT_THAT(refusal("a.pb", one.SerializeAsString() + one.SerializeAsString()),
              mentions("parameters.k is given twice"));
}

TEST_F(ProblemFile, OtherMistakesAreExplained) {
  const std::string binary = small_problem().SerializeAsString();
  EXPECT_THAT(refusal("a.pb", binary.substr(0, binary.size() - 3)), mentions("a.pb: truncated"));
  EXPECT_THAT(refusal("a.txt", "name: 'a'"), mentions("ends in .txtpb"));
  EXPECT_THAT(refusal("a.txtpb", "# nothing\n"), mentions("empty"));
  EXPECT_THAT(refusal("a.txtpb", std::string("\xff\xfen\0a\0", 6)), mentions("UTF-16"));
  EXPECT_THAT(refusal("a.txtpb", "advection { u { file: 'caf\xe9.npy' } }"),
              mentions("advection.u.file: the text is not UTF-8"));
  EXPECT_THAT(refusal("a.json", std::string(100'000, '[')), mentions("nested deeper"));
  EXPECT_THAT(refusal("a.txtpb", std::string(5 << 20, ' ')), mentions("more than the limit"));
}

TEST_F(ProblemFile, KeepsNamingItsInputsFromAnotherFolder) {
  v1::Problem problem = small_problem({"advection.u.file=data/u.npy", "advection.v.file=/fields/v.npy"});
  client::rebase_files(problem, folder_.path() / "a", folder_.path() / "b/c");
  EXPECT_EQ(problem.advection().u().file(), "../../a/data/u.npy");
  EXPECT_EQ(problem.advection().v().file(), "/fields/v.npy");
}

TEST(Overrides, SetEveryKindOfField) {
  const v1::Problem problem = small_problem(
      {"time.end = 2.5", "grid.cells=32,64", "grid.periodic=[true, false]", "precision=float64", "parameters.k=1",
       "parameters.k=-2e3", "advection.u.formula=if(x==1, k, 0)", "advection.v={ constant: 3 }", "name=\"a b\""});
  EXPECT_FALSE(problem.time().has_steps());
  EXPECT_EQ(problem.time().end(), 2.5);
  EXPECT_EQ(problem.time().step(), 0.0625);
  EXPECT_THAT(problem.grid().cells(), ::testing::ElementsAre(32, 64));
  EXPECT_THAT(problem.grid().periodic(), ::testing::ElementsAre(true, false));
  EXPECT_EQ(problem.precision(), v1::Problem::FLOAT64);
  EXPECT_EQ(problem.parameters().size(), 1);
  EXPECT_EQ(problem.parameters().at("k"), -2000);
  EXPECT_EQ(problem.advection().u().formula(), "if(x==1, k, 0)");
  EXPECT_EQ(problem.advection().v().constant(), 3);
  EXPECT_EQ(problem.name(), "a b");
}

TEST(Overrides, RefusalsSayWhatWasExpected) {
  const std::vector<std::pair<std::string, std::string>> cases = {{"time.stepz=1", "its fields are step, steps, end"},
                                                                  {"time.steps", "expected PATH=VALUE"},
                                                                  {"time.steps=1.5", "a whole number"},
                                                                  {"time.step=0,5", "a number, such as 0.5"},
                                                                  {"time.step=1 end: 3", "expected one value"},
                                                                  {"precision=half", "one of FLOAT32, FLOAT64"},
                                                                  {"advection.u=1", "constant, formula, file"},
                                                                  {"grid.cells.0=9", "set it whole"}};
  for (const auto& row : cases)
    EXPECT_THAT(failure_of([&] { small_problem({row.first}); }), mentions("--set " + row.first, row.second));
}

TEST(Overrides, TakeAListOfNamesHoweverItIsTyped) {
  for (const std::string names : {"a,b", "[a, b]", R"(["a", "b"])", "['a','b']"})
    EXPECT_THAT(small_problem({"output.fields=c", "output.fields=" + names}).output().fields(),
                ::testing::ElementsAre("a", "b"));
  EXPECT_TRUE(small_problem({"output.fields=c", "output.fields=[]"}).output().fields().empty());
}

}  // namespace
}  // namespace sim::testing
