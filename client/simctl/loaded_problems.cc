#include "client/simctl/loaded_problems.h"

#include <map>

#include "client/formats/problem_file.h"
#include "client/formats/quantities.h"
#include "client/overrides.h"
#include "client/sweep.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/groups.h"
#include "proto/spec/job_results.h"
#include "proto/spec/messages.h"

namespace sim::simctl {
namespace {

// A parameter that an option adds and nothing uses is a slip, which would run a whole sweep with one value.
void expect_new_parameters_used(const v1::Problem& written, const v1::SubmitGroupRequest::Member& valid) {
  for (const auto& entry : valid.problem().parameters()) {
    if (written.parameters().contains(entry.first)) continue;
    v1::Problem without = valid.problem();
    without.mutable_parameters()->erase(entry.first);
    try {
      spec::interpret(without);
    } catch (const Error&) {
      continue;
    }
    const std::string path = "parameters." + entry.first;
    refuse("{} {}: the problem has no such parameter, and no formula uses it",
           valid.settings().contains(path) ? "--sweep" : "--set", path);
  }
}

client::SweepAxis axis_over(const std::vector<v1::Job>& jobs, const std::vector<std::string>& paths,
                            const std::string& prefix) {
  client::SweepAxis axis{paths, {}};
  for (const v1::Job& job : jobs) {
    axis.values.push_back(job.id());
    for (const auto& entry : job.settings()) axis.notes[prefix + entry.first].push_back(entry.second);
  }
  return axis;
}

// Inputs from one group take its jobs together.
std::vector<client::SweepAxis> axes_for(v1::Problem problem, const Options& options,
                                        const LoadedProblems::GroupLookup& jobs_of) {
  std::vector<client::SweepAxis> swept(options.sweeps.size());
  std::ranges::transform(options.sweeps, swept.begin(), client::parse_sweep);
  std::map<std::string, std::vector<std::string>> paths_by_source;
  spec::for_each<v1::JobResult>(problem, [&](const v1::JobResult& input, const std::string& path) {
    const auto replaces_it = [&](const client::SweepAxis& axis) {
      return (path + ".job.").starts_with(axis.paths[0] + ".");
    };
    if (!input.job().empty() && !spec::is_filled(input) && std::ranges::none_of(swept, replaces_it))
      paths_by_source[input.job()].push_back(path + ".job");
  });
  std::vector<client::SweepAxis> axes;
  for (const auto& [id, paths] : paths_by_source) {
    const std::vector<v1::Job> jobs = jobs_of(id);
    if (!jobs.empty())
      axes.push_back(axis_over(jobs, paths, axes.empty() ? "from." : fmt::format("from{}.", axes.size() + 1)));
  }
  axes.insert(axes.end(), swept.begin(), swept.end());
  return axes;
}

}  // namespace

v1::Problem with_overrides(v1::Problem problem, const Options& options) {
  for (const std::string& assignment : options.overrides) client::apply_override(problem, assignment);
  if (!options.device.empty()) client::apply_override(problem, "device=" + options.device);
  if (options.ranks) {
    v1::Resources& resources = *problem.mutable_resources();
    const auto& blocks = resources.blocks();
    if (std::reduce(blocks.begin(), blocks.end(), 1.0, std::multiplies<>()) != *options.ranks) resources.clear_blocks();
    resources.set_ranks(*options.ranks);
  }
  if (!options.time_limit.empty())
    problem.set_time_limit_seconds(within("--time-limit", [&] { return client::parse_seconds(options.time_limit); }));
  if (options.no_check) problem.mutable_check()->set_skip(true);
  if (options.profile) problem.set_profile(true);
  if (options.dump_every) problem.mutable_output()->set_dump_every(*options.dump_every);
  if (options.dump_from) problem.mutable_output()->set_dump_from(*options.dump_from);
  return problem;
}

LoadedProblems::LoadedProblems(const Options& options, const GroupLookup& jobs_of) {
  const v1::Problem written = client::read_problem(options.file);
  v1::Problem common = with_overrides(written, options);
  if (common.name().empty())
    common.set_name(shorten(as_utf8(fs::path(options.file).stem().string()), spec::kMaxNameBytes - 3));
  group_ = client::expand_sweep(common, axes_for(common, options, jobs_of));
  group_.mutable_header()->set_name(common.name());
  group_.mutable_header()->set_priority(options.priority.value_or(0));
  for (int index = 0; index < group_.members_size(); ++index) {
    v1::Problem& problem = *group_.mutable_members(index)->mutable_problem();
    within(options.file, [&] {
      within_member(index, [&] {
        files_.add(problem, fs::path(options.file).parent_path());
        memory_bytes_.push_back(spec::interpret(problem).memory_bytes());
      });
    });
    if (index == 0) expect_new_parameters_used(written, group_.members(0));
  }
}

spec::Spec LoadedProblems::largest() const {
  const auto index = std::ranges::max_element(memory_bytes_) - memory_bytes_.begin();
  return spec::interpret(group_.members(static_cast<int>(index)).problem());
}

std::string LoadedProblems::check_values(std::int64_t each_bytes, std::int64_t all_bytes) const {
  std::string unchecked;
  for (int index = 0; index < group_.members_size(); ++index) {
    const v1::Problem& problem = group_.members(index).problem();
    if (memory_bytes_[index] > std::min(each_bytes, all_bytes)) {
      unchecked = is_sweep() ? "the sweep is large" : "the problem needs more than " + format_size(each_bytes);
    } else if (!spec::awaited_jobs(problem).empty()) {
      unchecked = "an input is another job's result";
    } else {
      all_bytes -= memory_bytes_[index];
      try {
        const ArrayOpener open_array = [&](const StoredArray& array) { return files_.open(array); };
        within_member(index, [&] { spec::interpret(problem).check_inputs(open_array); });
      } catch (const Error& error) {
        if (error.reason() != Reason::kNotFound) throw;
        unchecked = error.what();
      }
    }
  }
  return unchecked;
}

void LoadedProblems::within_member(int index, const std::function<void()>& action) const {
  if (is_sweep()) {
    within(spec::describe_member(index, group_.header().paths(), group_.members(index).settings()), action);
  } else {
    action();
  }
}

}  // namespace sim::simctl
