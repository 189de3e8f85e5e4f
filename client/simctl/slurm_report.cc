#include "client/simctl/slurm_report.h"

#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include <sstream>

#include "client/simctl/reports.h"
#include "kernels/core/text.h"

namespace sim::simctl {
namespace {

std::string indented_lines(const std::string& text) {
  std::string shown;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) shown += "    " + printable(line) + "\n";
  return shown;
}

std::string wait_of(const v1::Allocation& allocation) {
  if (allocation.state() != v1::Allocation::PENDING) return "";
  std::string why = allocation.reason();
  if (!allocation.slurm_state().empty() && allocation.slurm_state() != "PENDING")
    why = allocation.slurm_state() + (why.empty() ? "" : ": " + why);
  if (allocation.expected_start().empty()) return why;
  return fmt::format("{}{}may start at {}", why, why.empty() ? "" : "; ", allocation.expected_start());
}

std::string nodes_of(const v1::Allocation& allocation) {
  if (allocation.nodes() <= 1) return allocation.node();
  return fmt::format("{}{}({} nodes)", allocation.node(), allocation.node().empty() ? "" : " ", allocation.nodes());
}

}  // namespace

std::string describe_terms(const v1::SlurmStatus& slurm) {
  return fmt::format(
      "up to {} {}{}{}; every user's jobs are billed to {}{}", count_of(slurm.most_allocations(), "allocation"),
      slurm.gpus() == 0 ? "without GPUs" : "of " + count_of(slurm.gpus(), "GPU"),
      slurm.partition().empty() ? "" : " in " + slurm.partition(),
      slurm.most_nodes() > 1 ? fmt::format(", and {} nodes for jobs that span them", slurm.most_nodes()) : "",
      slurm.billed_user(), slurm.account().empty() ? "" : ", account " + slurm.account());
}

std::string describe_failures(const v1::SlurmStatus& slurm, const std::string& resume_command) {
  if (slurm.failures() == 0) return "";
  std::string count = count_of(slurm.failures(), "failure") + (slurm.failures() > 1 ? " in a row" : "");
  if (!slurm.has_retry_time()) return count;
  using google::protobuf::util::TimeUtil;
  const std::int64_t seconds = slurm.retry_time().seconds() - TimeUtil::GetCurrentTime().seconds();
  const std::string wait = format_duration(static_cast<double>(std::max<std::int64_t>(seconds, 1)));
  return slurm.paused() ? fmt::format("{}, so it is paused for {}, or until {}", count, wait, resume_command)
                        : fmt::format("{}, so the next try is in {}", count, wait);
}

std::string describe_slurm(const v1::SlurmStatus& slurm, const std::string& resume_command) {
  std::string text = "Slurm: " + printable(describe_terms(slurm)) + "\n";
  if (slurm.failures() > 0)
    text += printable(describe_failures(slurm, resume_command)) + ":\n" + indented_lines(slurm.last_failure());
  if (!slurm.command_problem().empty()) text += "This may be out of date:\n" + indented_lines(slurm.command_problem());
  Rows rows = {{"ALLOCATION", "STATE", "NODE", "REASON"}};
  for (const v1::Allocation& allocation : slurm.allocations()) {
    rows.push_back({allocation.slurm_id().empty() ? allocation.name() : allocation.slurm_id(),
                    v1::Allocation::State_Name(allocation.state()), nodes_of(allocation), wait_of(allocation)});
  }
  return text + (slurm.allocations().empty() ? "" : format_table(rows));
}

}  // namespace sim::simctl
