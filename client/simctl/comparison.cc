#include "client/simctl/comparison.h"

#include <fmt/ranges.h>

#include "client/divergence_plot.h"
#include "client/simctl/operands.h"
#include "client/simctl/reports.h"
#include "kernels/core/fail.h"
#include "kernels/core/portable.h"
#include "kernels/core/text.h"
#include "kernels/field/npy.h"
#include "proto/spec/messages.h"

namespace sim::simctl {
namespace {

using Row = client::Divergence::Row;

constexpr std::size_t kMostStepsShown = 20;

client::History history_of(Session& session, const std::string& operand) {
  if (fs::is_directory(operand)) return client::history_in(operand);
  return names_a_job(operand) ? client::history_of(session.server(), session.server().get(operand)) : client::History();
}

bool has_final_fields(Session& session, const std::string& operand) {
  return fs::is_directory(operand) ? !npy_files_in(operand).empty() : !session.server().get(operand).fields().empty();
}

// A lone file stands for the other side's field if that has only one, whatever the file is called.
void adopt_name(const std::string& operand, FieldSet& fields, const FieldSet& other) {
  if (!fs::is_regular_file(operand) || other.size() != 1) return;
  auto field = fields.extract(fields.begin());
  field.key() = other.begin()->first;
  fields.insert(std::move(field));
}

spec::Judgement judge_final(Session& session, const std::string& first, const std::string& second, double tolerance) {
  FieldSet answer = open_operand(session, first);
  FieldSet reference = open_operand(session, second);
  adopt_name(second, reference, answer);
  adopt_name(first, answer, reference);
  return within(fmt::format("{} against {}", first, second), [&] { return spec::judge(answer, reference, tolerance); });
}

std::string title_of(const Row& row) { return (row.is_stage ? "stage " : "field ") + row.name; }

std::vector<std::string> cells_of(const Row& row, std::string first) {
  const Difference& difference = row.difference;
  const char* flaw = difference.flaw == Difference::Flaw::kNotANumber ? "NaN" : "infinite";
  const bool finite = difference.flaw == Difference::Flaw::kNone;
  return {std::move(first), finite ? fmt::format("{:.2e}", difference.relative_l2_error) : flaw,
          finite ? fmt::format("{:.2e}", difference.max_relative_error) : flaw, title_of(row)};
}

// The worst row of each step. Of many steps, only some, with the parting and the one before it.
std::string table_by_step(const client::Divergence& divergence) {
  std::vector<const Row*> worst;
  for (const Row& row : divergence.rows) {
    const auto badness = [](const Row& of) { return std::pair(of.difference.flaw, of.difference.max_relative_error); };
    if (worst.empty() || worst.back()->step != row.step) worst.push_back(&row);
    if (badness(row) > badness(*worst.back())) worst.back() = &row;
  }
  const std::int64_t parting = divergence.parting ? divergence.rows[divergence.parting->row].step : -1;
  Rows rows = {{"step", "relative L2", "max rel", "in the worst array"}};
  for (std::size_t index = 0; index < worst.size(); ++index) {
    const bool marked = index + 1 == worst.size() || worst[index]->step == parting || worst[index + 1]->step == parting;
    if (marked || index % divide_up(worst.size(), kMostStepsShown) == 0)
      rows.push_back(cells_of(*worst[index], std::to_string(worst[index]->step)));
  }
  return format_table(rows, "  ");
}

std::string table_of_parting(const client::Divergence& divergence, std::size_t parting) {
  const std::int64_t step = divergence.rows[parting].step;
  Rows rows = {{"", "relative L2", "max rel", fmt::format("within step {}", step)}};
  for (std::size_t index = 0; index < divergence.rows.size(); ++index) {
    const bool near = index + kMostStepsShown / 2 >= parting && index <= parting + kMostStepsShown / 2;
    if (near && divergence.rows[index].step == step)
      rows.push_back(cells_of(divergence.rows[index], index == parting ? "  ->" : ""));
  }
  return rows.size() > 2 ? format_table(rows, "  ") : "";
}

nlohmann::json json_of(const Row& row) {
  return {{"step", row.step},
          {"name", as_utf8(row.name)},
          {"is_stage", row.is_stage},
          {"finite", row.difference.flaw == Difference::Flaw::kNone},
          {"rel_l2_error", row.difference.relative_l2_error},
          {"max_rel_error", row.difference.max_relative_error},
          {"worst_cell", row.difference.worst_cell}};
}

}  // namespace

Comparison::Comparison(Session& session, const std::string& answer, const std::string& reference)
    : tolerance_(session.options().tolerance.value_or(spec::kDefaultTolerance)) {
  const client::History ours = history_of(session, answer);
  const client::History theirs = ours.empty() ? client::History() : history_of(session, reference);
  divergence_ =
      within(fmt::format("{} against {}", answer, reference), [&] { return diverge(ours, theirs, tolerance_); });
  if (ours.empty() || theirs.empty()) divergence_ = {};
  for (const std::string& operand : {reference, answer}) {
    if (!divergence_.rows.empty() && !has_final_fields(session, operand)) unfinished_ = operand;
  }
  if (unfinished_.empty()) final_ = judge_final(session, answer, reference, tolerance_);
}

v1::Job::Verdict Comparison::verdict() const {
  if (divergence_.fails(tolerance_) || (final_ && final_->verdict != v1::Job::PASSED)) return v1::Job::MISMATCH;
  return final_ && divergence_.refused == 0 ? v1::Job::PASSED : v1::Job::UNCHECKED;
}

void Comparison::plot(const fs::path& file) {
  if (divergence_.rows.empty() || divergence_.rows.front().step == divergence_.rows.back().step) return;
  write_file(file, client::plot_divergence(divergence_, tolerance_));
  plot_ = file;
}

nlohmann::json Comparison::json() const {
  nlohmann::json result = {{"verdict", v1::Job::Verdict_Name(verdict())}};
  if (final_) result["check"] = nlohmann::json::parse(spec::to_json(final_->check));
  for (const Row& row : divergence_.rows) result["arrays"].push_back(json_of(row));
  if (const auto& parting = divergence_.parting) {
    nlohmann::json& entry = result["parting"] = json_of(divergence_.rows[parting->row]);
    entry["first_cell"] = parting->excess.first_cell;
    entry["cells"] = parting->excess.cells;
    entry["answer_value"] = parting->excess.answer;
    entry["reference_value"] = parting->excess.reference;
  }
  if (const std::string text = omissions(); !text.empty()) result["not_compared"] = as_utf8(text);
  if (!plot_.empty()) result["plot"] = as_utf8(plot_.string());
  return result;
}

std::string Comparison::omissions() const {
  std::vector<std::string> all;
  if (!unfinished_.empty()) all.push_back(fmt::format("the final fields, as {} has none", unfinished_));
  if (divergence_.lone_steps > 0)
    all.push_back(count_of(divergence_.lone_steps, "step") + " that only one run has kept");
  if (divergence_.steps_at_other_times > 0)
    all.push_back(count_of(divergence_.steps_at_other_times, "step") + " whose times differ");
  if (divergence_.refused > 0)
    all.push_back(fmt::format("{}, from {}", count_of(divergence_.refused, "array"), divergence_.first_refusal));
  return fmt::to_string(fmt::join(all, "; "));
}

std::string Comparison::summary() const {
  if (verdict() == v1::Job::UNCHECKED) return "UNCHECKED (not compared: " + omissions() + ")";
  if (verdict() == v1::Job::PASSED || !divergence_.parting) return final_ ? final_->check.message() : "";
  const Row& row = divergence_.rows[divergence_.parting->row];
  return fmt::format("The runs part by step {}, in {}", row.step, title_of(row));
}

std::string Comparison::text() const {
  std::string text = final_ ? describe_check(final_->check) : "";
  const std::string left_out = omissions().empty() ? "" : "Not compared: " + printable(omissions()) + "\n";
  if (divergence_.rows.empty()) return text + left_out;
  if (const auto& parting = divergence_.parting) {
    const Row& row = divergence_.rows[parting->row];
    const std::string headline =
        verdict() == v1::Job::MISMATCH
            ? summary()
            : fmt::format("The fields agree, though {} is past the tolerance by step {}", title_of(row), row.step);
    const Excess& excess = parting->excess;
    text += fmt::format("{}\n  first cell past the tolerance of {:g}: {} is {:.8g}, expected {:.8g}; {} past it\n",
                        printable(headline), tolerance_, format_shape(excess.first_cell), excess.answer,
                        excess.reference, count_of(excess.cells, "cell"));
  } else {
    text += fmt::format("The runs agree up to step {}, in {}\n", divergence_.rows.back().step,
                        count_of(std::ssize(divergence_.rows), "array"));
  }
  text += table_by_step(divergence_);
  if (const auto& parting = divergence_.parting) text += table_of_parting(divergence_, parting->row);
  if (!plot_.empty()) text += "  plot: " + printable(plot_.string()) + "\n";
  return text + left_out;
}

}  // namespace sim::simctl
