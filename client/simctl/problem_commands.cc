// The commands that work on a problem's file, without a server.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "client/formats/problem_file.h"
#include "client/simctl/commands.h"
#include "client/simctl/loaded_problems.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"

namespace sim::simctl {

Exit validate(Session& session) {
  constexpr std::int64_t kMostBytes = std::int64_t{64} << 30;
  const std::string& file = session.options().file;
  const LoadedProblems loaded(session.options(), [](const std::string& /*id*/) { return std::vector<v1::Job>(); });
  const std::string unchecked = within(file, [&] { return loaded.check_values(kMostBytes, kMostBytes); });
  if (!unchecked.empty())
    session.console().note("Note: the inputs' values are left for the job to check, as " + unchecked);
  const spec::Spec largest = loaded.largest();
  const int jobs = loaded.group().members_size();
  const nlohmann::json result = {
      {"valid", true}, {"jobs", jobs}, {"memory_bytes", largest.memory_bytes()}, {"values_checked", unchecked.empty()}};
  session.console().result(
      result.dump(1),
      fmt::format("{} is valid{} {} of device memory in {}{}", printable(file),
                  loaded.is_sweep() ? " for " + count_of(jobs, "job") + ", and the largest needs" : ", and needs",
                  format_size(largest.memory_bytes()), precision_name(largest.precision),
                  largest.ranks > 1 ? fmt::format(", on each of {} ranks", largest.ranks) : ""));
  return Exit::kDone;
}

Exit convert(Session& session) {
  const Options& options = session.options();
  v1::Problem problem = with_overrides(client::read_problem(options.first), options);
  client::rebase_files(problem, fs::path(options.first).parent_path(), fs::path(options.second).parent_path());
  within(options.first, [&] { spec::check_well_formed(problem); });
  client::write_problem(options.second, problem);
  session.console().result(nlohmann::json{{"written", std::vector{as_utf8(options.second)}}}.dump(1),
                           "Wrote " + printable(options.second));
  return Exit::kDone;
}

}  // namespace sim::simctl
