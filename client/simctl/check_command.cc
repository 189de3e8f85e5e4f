// simctl check.

#include <nlohmann/json.hpp>

#include "client/contest/student_files.h"
#include "client/simctl/commands.h"
#include "client/simctl/operands.h"
#include "client/simctl/reports.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"

namespace sim::simctl {
namespace {

std::string npy_ending(const std::string& name) { return name.ends_with(".npy") ? ".npy" : ""; }

v1::CheckAnswerResponse check_files(Session& session, const std::string& operand) {
  const Options& options = session.options();
  v1::CheckAnswerRequest request;
  request.set_reference(options.name);
  if (options.tolerance) request.set_tolerance(*options.tolerance);
  *request.mutable_fields() = upload_operand(session, operand);
  return within(operand, [&] { return session.server().check_answer(request); });
}

void expect_no_link(const fs::path& work) {
  if (!fs::is_directory(work)) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(work)) {
    if (entry.is_symlink() && entry.path().extension() == ".npy")
      refuse("{} is a link, which could lead to another's answer", entry.path().string());
  }
}

Exit check_class(Session& session) {
  const client::ClassFolder folder = client::list_class(session.options().first, npy_ending);
  for (const fs::path& path : folder.left_out)
    session.console().note(fmt::format("Note: left out {}, which is a link, or no folder or .npy file", path.string()));
  nlohmann::json answers;
  Rows rows;
  Exit worst = Exit::kDone;
  for (const auto& [student, path] : folder.work) {
    try {
      expect_no_link(path);
      const v1::CheckAnswerResponse response = check_files(session, path);
      answers.push_back(nlohmann::json::parse(spec::to_json(response)));
      rows.push_back({student, response.check().message()});
      if (response.verdict() != v1::Job::PASSED) worst = std::max(worst, Exit::kMismatch);
    } catch (const std::exception& exception) {
      const Error error = as_error(exception);
      if (error.reason() != Reason::kInvalidInput && error.reason() != Reason::kFileError) throw;
      answers.push_back({{"error", nlohmann::json::parse(spec::to_json(spec::to_message(error)))}});
      rows.push_back({student, as_utf8(error.what())});
      worst = Exit::kBadInput;
    }
    answers.back()["student"] = student;
  }
  session.console().result(nlohmann::json{{"answers", answers}}.dump(1), format_table(rows));
  return worst;
}

}  // namespace

Exit check(Session& session) {
  expect_tolerance(session.options());
  if (session.options().all) return check_class(session);
  const v1::CheckAnswerResponse response = check_files(session, session.options().first);
  session.console().result(spec::to_json(response), describe_check(response.check()));
  return response.verdict() == v1::Job::PASSED ? Exit::kDone : Exit::kMismatch;
}

}  // namespace sim::simctl
