#include "client/simctl/reports.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "client/simctl/progress_view.h"
#include "client/simctl/speed_reports.h"
#include "kernels/core/text.h"
#include "kernels/field/array.h"
#include "proto/spec/groups.h"

namespace sim::simctl {
namespace {

std::size_t characters_in(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0U) != 0x80U; });
}

const char* verb_for(v1::Job::State state) {
  switch (state) {
    case v1::Job::QUEUED: return "is queued";
    case v1::Job::RUNNING: return "is running";
    case v1::Job::SUCCEEDED: return "succeeded";
    case v1::Job::CANCELLED: return "was cancelled";
    default: return "failed";
  }
}

double metric_of(const v1::Job& job, const char* name) {
  return job.metrics().contains(name) ? job.metrics().at(name) : 0;
}

Rows facts_of_solve(const v1::Job& job) {
  const bool timed_apart = job.metrics().contains("solve_seconds");
  const double setup = timed_apart ? metric_of(job, "setup_seconds") : job.timings().load_seconds();
  const double solve = timed_apart ? metric_of(job, "solve_seconds") : job.timings().compute_seconds();
  Rows rows = {{"residual", fmt::format("{:.2e} after {}", metric_of(job, "relative_residual"),
                                        count_of(job.progress().step(), "iteration"))},
               {"time", fmt::format("{} to set up and {} to solve; {} from submit to check", format_duration(setup),
                                    format_duration(solve), format_duration(job.timings().total_seconds()))}};
  if (job.metrics().contains("effective_conductivity"))
    rows.push_back({"effective", fmt::format("conductivity {:.7g}", metric_of(job, "effective_conductivity"))});
  return rows;
}

// Of a kind that has a reduction.
std::string name_method(const v1::Problem& problem) {
  if (problem.has_euler()) return v1::Euler::Scheme_Name(problem.euler().scheme());
  if (problem.has_molecular_dynamics())
    return v1::MolecularDynamics::Potential_Name(problem.molecular_dynamics().potential());
  const v1::Transport& transport = problem.transport();
  return fmt::format(
      "{} with {}{}", v1::Transport::Method_Name(transport.method()),
      v1::Transport::Preconditioner_Name(transport.preconditioner()),
      transport.preconditioner() == v1::Transport::DILU ? " in " + count_of(transport.sweeps(), "sweep") : "");
}

// The largest few.
Rows facts_of_fluxes(const v1::Job& job) {
  constexpr std::size_t kMostShown = 8;
  std::vector<std::pair<std::string, double>> inflows;
  for (const auto& entry : job.metrics()) {
    if (!entry.first.starts_with("flux_")) continue;
    const std::string group = entry.first.substr(std::string_view("flux_").size());
    const double inflow = entry.second + metric_of(job, ("convected_" + group).c_str());
    inflows.emplace_back(group, inflow);
  }
  std::ranges::sort(inflows, {}, [](const auto& entry) { return std::pair(-std::abs(entry.second), entry.first); });
  const double rounding = inflows.empty() ? 0 : 1e-13 * std::abs(inflows.front().second);
  std::erase_if(inflows, [=](const auto& entry) { return std::abs(entry.second) <= rounding; });
  std::vector<std::string> parts;
  for (const auto& [group, inflow] : std::span(inflows).first(std::min(inflows.size(), kMostShown)))
    parts.push_back(fmt::format("{:.7g} through {}", inflow, printable(group)));
  if (inflows.size() > kMostShown) parts.emplace_back("...");
  return parts.empty() ? Rows() : Rows{{"inflow", fmt::to_string(fmt::join(parts, ", "))}};
}

Rows facts_of_method(const v1::Job& job) {
  const v1::Problem& problem = job.problem();
  if (problem.has_poisson()) return {{"method", v1::Poisson::Method_Name(problem.poisson().method())}};
  if (problem.has_incompressible_flow())
    return {
        {"method", v1::Poisson::Method_Name(problem.incompressible_flow().pressure_method()) + " for the pressure"}};
  if (!problem.has_reduction()) return {};
  Rows rows = {{"method", fmt::format("{}, summed by {} over {} parts", name_method(problem),
                                      v1::Reduction::Strategy_Name(problem.reduction().strategy()),
                                      v1::Reduction::Partitioner_Name(problem.reduction().partitioner()))}};
  // A file may have given them.
  if (const v1::MolecularDynamics& atoms = problem.molecular_dynamics();
      atoms.has_epsilon() || atoms.has_sigma() || atoms.has_mass()) {
    rows.push_back(
        {"units", fmt::format("epsilon {:g}, sigma {:g}, mass {:g}", atoms.has_epsilon() ? atoms.epsilon() : 1,
                              atoms.has_sigma() ? atoms.sigma() : 1, atoms.has_mass() ? atoms.mass() : 1)});
  }
  if (job.metrics().empty()) return rows;
  if (problem.has_mesh()) {
    const auto [nodes, edges] =
        problem.has_euler() ? std::array{"points", "edges"} : std::array{"cells", "inner faces"};
    rows.push_back(
        {"mesh", fmt::format("{:.0f} {} and {:.0f} {}, prepared in {}", metric_of(job, nodes), nodes,
                             metric_of(job, "edges"), edges, format_duration(metric_of(job, "mesh_seconds")))});
  } else {
    rows.push_back(
        {"lists", fmt::format("{:.0f} atoms and {:.0f} pairs; {} in {}", metric_of(job, "atoms"),
                              metric_of(job, "edges"), count_of(std::llround(metric_of(job, "list_builds")), "build"),
                              format_duration(metric_of(job, "list_seconds")))});
  }
  rows.push_back({"parts", fmt::format("{:.0f}, which cut {:.1f}% of the edges; {} to partition and {} to reorder",
                                       metric_of(job, "parts"), 100 * metric_of(job, "cut_edge_share"),
                                       format_duration(metric_of(job, "partition_seconds")),
                                       format_duration(metric_of(job, "reorder_seconds")))});
  std::ranges::copy(facts_of_fluxes(job), std::back_inserter(rows));
  return rows;
}

Rows facts_of_ranks(const v1::Job& job) {
  if (!job.has_spread()) return {};
  const v1::Spread& spread = job.spread();
  std::string text = fmt::format("{}, in {} blocks", spread.ranks(), fmt::join(spread.blocks(), " x "));
  if (job.has_device()) text += ", on " + count_of(spread.devices(), v1::Device::Kind_Name(job.device().kind()));
  if (job.has_device() && spread.nodes() > 1) text += fmt::format(" of {} nodes", spread.nodes());
  if (spread.link() == v1::Spread::LINK_UNSPECIFIED) return {{"ranks", text}};
  return {
      {"ranks", text},
      {"messages", fmt::format("{:.3g} with {} a {} from the busiest rank, by {}", metric_of(job, "messages_per_step"),
                               format_size(std::llround(metric_of(job, "message_bytes_per_step"))),
                               job.problem().has_time() ? "step" : "cycle",
                               spread.link() == v1::Spread::STAGED ? "MPI through the host's memory"
                                                                   : v1::Spread::Link_Name(spread.link()))}};
}

Rows facts_of(const v1::Job& job) {
  Rows rows;
  const v1::Progress& progress = job.progress();
  if (!job.waiting_reason().empty()) rows.push_back({"waiting", job.waiting_reason()});
  if (!job.grading().entry_id().empty()) {
    rows.push_back({"grades", fmt::format("entry {} in {}", job.grading().entry_id(), job.grading().contest())});
    return rows;
  }
  if (job.has_device()) {
    rows.push_back(
        {"device", fmt::format("{} ({}), {}", v1::Device::Kind_Name(job.device().kind()), name_and_host(job.device()),
                               job.problem().precision() == v1::Problem::FLOAT32 ? "float32" : "float64")});
  }
  std::ranges::copy(facts_of_ranks(job), std::back_inserter(rows));
  if (!job.group_id().empty())
    rows.push_back({"group", fmt::format("{}, as job {}", job.group_id(), spec::format_index(job.group_index()))});
  if (job.priority() != 0) rows.push_back({"priority", std::to_string(job.priority())});
  if (!job.resumed_from().empty()) rows.push_back({"resumes", "job " + job.resumed_from()});
  std::ranges::copy(facts_of_method(job), std::back_inserter(rows));
  if (job.metrics().contains("relative_residual") && !job.problem().has_time()) {
    std::ranges::copy(facts_of_solve(job), std::back_inserter(rows));
  } else if (job.state() == v1::Job::SUCCEEDED) {
    const int steps = progress.step() - job.start_step();
    rows.push_back({"time", fmt::format("{} for {} {}to t = {:g}; {} from submit to check",
                                        format_duration(job.timings().compute_seconds()), count_of(steps, "step"),
                                        job.start_step() > 0 ? fmt::format("from step {} ", job.start_step()) : "",
                                        progress.time(), format_duration(job.timings().total_seconds()))});
    rows.push_back({"speed", format_magnitude(progress.updates_per_second()) + " updates/s"});
  } else if (progress.step() > 0) {
    const std::string text = describe_progress(progress);
    rows.push_back({"progress", text.substr(text.find_first_not_of(' '))});
  }
  if (job.problem().has_molecular_dynamics() && job.metrics().contains("pressure")) {
    rows.push_back(
        {"state",
         fmt::format("temperature {:.6g}, pressure {:.6g}; energy an atom {:.7g}, of which {:.7g} is potential",
                     metric_of(job, "temperature"), metric_of(job, "pressure"), metric_of(job, "total_energy"),
                     metric_of(job, "potential_energy"))});
  }
  if (const std::string forces = forces_of(job); !forces.empty()) rows.push_back({"forces", forces});
  return rows;
}

}  // namespace

std::string format_table(const Rows& rows, const std::string& indent) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], characters_in(printable(row[i])));
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line = indent;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      line += cell + std::string(widths[i] - characters_in(cell) + 2, ' ');
    }
    table += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return table;
}

std::string name_and_host(const v1::Device& device) {
  return device.host().empty() ? device.name() : device.name() + " of " + device.host();
}

std::string headline_of(const v1::Job& job) {
  const std::string name = job.name().empty() ? "" : " (" + printable(job.name()) + ")";
  return fmt::format("{} {}{} {}\n", job.has_group() ? "Group" : "Job", printable(job.id()), name,
                     verb_for(job.state()));
}

std::string forces_of(const v1::Job& job) {
  if (!job.metrics().contains("lift") || !job.metrics().contains("drag")) return "";
  return fmt::format("lift {:.6g}, drag {:.6g}", metric_of(job, "lift"), metric_of(job, "drag"));
}

std::string outcome_of(const v1::Job& job) {
  if (job.state() == v1::Job::SUCCEEDED && !job.grading().entry_id().empty()) return job.check().message();
  if (job.state() == v1::Job::SUCCEEDED) return v1::Job::Verdict_Name(job.verdict());
  if (job.state() == v1::Job::RUNNING)
    return fmt::format("{}%", static_cast<int>(100 * job.progress().fraction_done()));
  if (job.group().failed() > 0) return fmt::format("{} failed", job.group().failed());
  return job.error().reason();
}

std::string describe_job(const v1::Job& job, const Rows& more) {
  Rows rows = facts_of(job);
  rows.insert(rows.end(), more.begin(), more.end());
  return headline_of(job) + format_table(rows, "  ") + (job.has_check() ? describe_check(job.check()) : "") +
         (job.has_profile() ? describe_profile(job) : "");
}

std::string describe_check(const v1::CheckResult& check) {
  std::string line = printable(check.message()) + "\n";
  if (check.field().empty()) return line;
  std::string basis = check.reference().empty() ? "" : fmt::format("reference {}, ", quote(check.reference()));
  basis += fmt::format("tolerance {:g}", check.tolerance());
  if (check.has_rel_l2_error()) basis += fmt::format(", relative L2 error {:.3g}", check.rel_l2_error());
  return fmt::format("{}  {}\n  worst cell: {} at {} is {:.8g}, expected {:.8g}\n", line, basis,
                     printable(check.field()), format_shape({check.worst_cell().begin(), check.worst_cell().end()}),
                     check.answer_value(), check.reference_value());
}

}  // namespace sim::simctl
