#include "proto/spec/contests.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <cmath>
#include <regex>
#include <set>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"
#include "proto/spec/users.h"

namespace sim::spec {
namespace {

using google::protobuf::util::TimeUtil;
using worker::v1::PreparedProblem;

constexpr int kMostProblems = 100;
constexpr int kSideUnit = 64;
constexpr int kMostSide = 32768;
constexpr std::int64_t kMostCells = 1 << 27;
constexpr double kDay = 86400;
constexpr double kMostMebibytes = 1 << 24;

template <class Number>
Number setting(const char* field, bool given, Number value, Number otherwise, double least, double most) {
  if (given && (value < least || value > most)) refuse("{}: {} is not from {:g} to {:g}", field, value, least, most);
  return given ? value : otherwise;
}

void interpret_problems(v1::Contest& contest) {
  if (contest.problem().empty()) refuse(R"(the contest has no problem; add problem {{ number: 1 file: "..." }})");
  if (contest.problem_size() > kMostProblems) refuse("problem: the limit is {} problems", kMostProblems);
  const bool any_points = std::ranges::any_of(contest.problem(), &v1::ContestProblem::has_points);
  for (std::set<int> numbers; v1::ContestProblem & problem : *contest.mutable_problem()) {
    if (problem.number() < 1) refuse("problem.number: each problem needs one, from 1 up");
    if (!numbers.insert(problem.number()).second) refuse("problem.number: {} is given twice", problem.number());
    within(fmt::format("problem {}", problem.number()), [&] {
      problem.set_points(setting("points", problem.has_points(), problem.points(), any_points ? 0.0 : 1.0, 0, 1e9));
      if (problem.has_tolerance() && problem.tolerance() <= 0)
        refuse("tolerance: {} is not above 0", problem.tolerance());
    });
  }
}

void expect_toolkit_grid(const advection::Problem& problem) {
  const Grid& grid = problem.grid;
  const auto fits = [](int side) { return side % kSideUnit == 0 && side <= kMostSide; };
  if (!fits(grid.cells[0]) || !fits(grid.cells[1]) || grid.cell_count() > kMostCells) {
    refuse("grid.cells: a contest needs sides that are multiples of {} up to {}, and at most 2^27 cells, not {} x {}",
           kSideUnit, kMostSide, grid.cells[0], grid.cells[1]);
  }
  if (grid.periodic[0] || grid.periodic[1]) refuse("grid.periodic: a contest's problems have walls");
  if (problem.time.whole_steps() != problem.time.count)
    refuse("time.end: a contest needs a whole number of steps; give time.steps");
  for (const double number : {grid.spacing[0], grid.spacing[1], problem.time.step}) {
    if (!std::isnormal(static_cast<float>(number))) refuse("dx, dy and dt must fit a float, and {:g} does not", number);
  }
}

}  // namespace

v1::Contest interpret_contest(v1::Contest contest) {
  if (contest.ByteSizeLong() > kMaxProblemBytes)
    refuse("the contest has more than the limit of {} bytes", kMaxProblemBytes);
  check_well_formed(contest);
  within("name", [&] { expect_plain_name(contest.name(), "a contest"); });
  interpret_problems(contest);
  v1::Contest& c = contest;
  c.set_time_limit_seconds(
      setting("time_limit_seconds", c.has_time_limit_seconds(), c.time_limit_seconds(), 60.0, 1e-3, kDay));
  c.set_repeats(setting("repeats", c.has_repeats(), c.repeats(), 3, 1, 100));
  c.set_gpus(setting("gpus", c.has_gpus(), c.gpus(), 1, 0, 2));
  c.set_entries_per_hour(setting("entries_per_hour", c.has_entries_per_hour(), c.entries_per_hour(), 20, 1, 1e5));
  c.set_build_seconds(setting("build_seconds", c.has_build_seconds(), c.build_seconds(), 120.0, 1e-3, kDay));
  c.set_disk_mebibytes(setting("disk_mebibytes", c.has_disk_mebibytes(), c.disk_mebibytes(), 512.0, 1, 16384));
  c.set_output_mebibytes(setting("output_mebibytes", c.has_output_mebibytes(), c.output_mebibytes(), 1.0, 1e-3, 1024));
  setting("memory_mebibytes", c.has_memory_mebibytes(), c.memory_mebibytes(), 0.0, 16, kMostMebibytes);
  setting("processes", c.has_processes(), c.processes(), 0, 1, 4096);
  if (!c.deadline().empty()) c.set_deadline(within("deadline", [&] { return tidy_deadline(c.deadline()); }));
  for (const std::string& student : c.student()) {
    if (!is_user_name(student)) refuse("student: {} is not a user's name", quote(student));
  }
  return contest;
}

v1::Problem as_contest_problem(v1::Problem problem) {
  problem.set_precision(v1::Problem::FLOAT64);
  problem.clear_output();
  problem.clear_check();
  problem.mutable_check()->set_skip(true);
  const Spec spec = interpret(problem);
  if (!problem.has_advection())
    refuse("a contest's problems are advection; `simctl check` grades the answers to other kinds");
  expect_toolkit_grid(std::get<advection::Problem>(spec.model));
  return problem;
}

bool lists_student(const v1::Contest& contest, const std::string& name) {
  return std::ranges::count(contest.student(), lower_case(name), lower_case) > 0;
}

void fail_as_taken(const v1::Contest& contest) {
  fail(Reason::kAlreadyExists, "there is a contest {} already; --force changes it, and keeps its entries",
       contest.name());
}

std::string tidy_deadline(const std::string& text) {
  static const std::regex kForm(
      R"((\d{4}-\d\d-\d\d)[t ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(?:z|utc|([+-]\d\d)(?::?(\d\d))?))", std::regex::icase);
  const std::string given = trim(shorten(text, 64));
  if (std::smatch parts; std::regex_match(given, parts, kForm)) {
    const std::string offset = parts[4].str() + ":" + (parts[5].matched ? parts[5].str() : "00");
    std::string tidy = fmt::format("{}T{}{}{}", parts[1].str(), parts[2].str(),
                                   parts[3].matched ? parts[3].str() : ":00", parts[4].matched ? offset : "Z");
    if (google::protobuf::Timestamp time; TimeUtil::FromString(tidy, &time)) return tidy;
  }
  refuse(R"({} is not a date, a time and its offset from UTC, such as "2030-03-01T17:00:00+09:00")", quote(text));
}

std::int64_t deadline_microseconds(const std::string& deadline) {
  google::protobuf::Timestamp time;
  TimeUtil::FromString(deadline, &time);
  return TimeUtil::TimestampToMicroseconds(time);
}

void to_results(const PreparedProblem& prepared, google::protobuf::Map<std::string, v1::Array>& fields,
                google::protobuf::Map<std::string, double>& metrics) {
  fields["u"] = prepared.u();
  fields["v"] = prepared.v();
  fields["first_ink"] = prepared.ink();
  fields["ink"] = prepared.reference();
  metrics["dx"] = prepared.dx();
  metrics["dy"] = prepared.dy();
  metrics["dt"] = prepared.dt();
  metrics["steps"] = prepared.steps();
  metrics["zeros_error"] = prepared.zeros_error();
  metrics["unchanged_error"] = prepared.unchanged_error();
  metrics["first_order_error"] = prepared.first_order_error();
  metrics["float32_error"] = prepared.float32_error();
}

PreparedProblem prepared_by(const v1::Job& job) {
  PreparedProblem prepared;
  prepared.set_name(job.name());
  *prepared.mutable_u() = job.fields().at("u");
  *prepared.mutable_v() = job.fields().at("v");
  *prepared.mutable_ink() = job.fields().at("first_ink");
  *prepared.mutable_reference() = job.fields().at("ink");
  prepared.set_dx(static_cast<float>(job.metrics().at("dx")));
  prepared.set_dy(static_cast<float>(job.metrics().at("dy")));
  prepared.set_dt(static_cast<float>(job.metrics().at("dt")));
  prepared.set_steps(static_cast<int>(job.metrics().at("steps")));
  prepared.set_zeros_error(job.metrics().at("zeros_error"));
  prepared.set_unchanged_error(job.metrics().at("unchanged_error"));
  prepared.set_first_order_error(job.metrics().at("first_order_error"));
  prepared.set_float32_error(job.metrics().at("float32_error"));
  return prepared;
}

void expect_discerning(const PreparedProblem& prepared, double tolerance) {
  struct Shortcut {
    const char* answer;
    double error;
    const char* advice;
  };
  for (const auto& [answer, error, advice] :
       {Shortcut{"zeros", prepared.zeros_error(), "keep some ink on the grid"},
        Shortcut{"the unchanged input", prepared.unchanged_error(), "move the ink further"},
        Shortcut{"a first-order scheme", prepared.first_order_error(),
                 "use sharper ink, more steps and Courant numbers below 1"}}) {
    if (error > tolerance) continue;
    refuse("{} would pass, with a max rel error of {:.3g} against a tolerance of {:g}; {}, or lower the tolerance",
           answer, error, tolerance, advice);
  }
}

}  // namespace sim::spec
