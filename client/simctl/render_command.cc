// The Python package draws the figures, with matplotlib.

#include <fmt/ranges.h>
#include <sys/wait.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <csignal>

#include "client/result_files.h"
#include "client/simctl/commands.h"
#include "client/simctl/follow.h"
#include "client/simctl/operands.h"
#include "kernels/core/fail.h"
#include "kernels/core/process.h"
#include "kernels/core/text.h"

namespace sim::simctl {
namespace {

constexpr int kNoSuchProgram = 127;  // from env, and from the script below
constexpr const char* kStartScript = R"(
import importlib.util, sys
if sys.version_info < (3, 10) or not importlib.util.find_spec("matplotlib"):
    sys.exit(127)
sys.path[0] = sys.argv.pop(1)
from simserve._render import main
main()
)";

fs::path folder_to_render(Session& session) {
  const Options& options = session.options();
  if (!names_a_job(options.first)) {
    if (client::read_record(options.first)) return options.first;
    refuse("{} is neither a job's id nor a folder of results, which has a {}", quote(options.first),
           client::kRecordFile);
  }
  const v1::Job job = session.server().get(options.first);
  const v1::Problem problem =
      job.has_group() ? session.server().get(session.server().members(job.id()).at(0).id()).problem() : job.problem();
  follow(session, job, {.fetch = true, .summarize = false});
  session.set_parting_advice("");
  return client::default_result_folder(job, client::Selection(problem, {}, {}, options.slices).slice());
}

std::vector<std::string> render_arguments(const Options& options, const fs::path& folder, const fs::path& out) {
  std::vector<std::string> words{
      "-B", "-c", kStartScript, share_folder() / "simserve/python", fs::absolute(folder), fs::absolute(out)};
  for (const std::string& slice : options.slices) words.push_back("--slice=" + slice);
  for (const std::string& step : options.steps) words.push_back("--step=" + step);
  words.insert(words.end(), options.figure.words.begin(), options.figure.words.end());
  return words;
}

std::vector<std::string> pythons_to_try() {
  const std::optional<std::string> chosen = environment_variable("SIMCTL_PYTHON");
  if (!chosen) return {"python3", "/usr/bin/python3"};
  return {chosen->find('/') == std::string::npos ? *chosen : fs::absolute(*chosen).string()};
}

// It prints its outcome on descriptor 3, where no library's chatter can get into it.
nlohmann::json run_python(std::vector<std::string> words) {
  words.insert(words.begin(), {"/usr/bin/env", ""});
  for (const std::string& python : pythons_to_try()) {
    words[1] = python;
    const Descriptor outcome = memory_file();
    int status = 0;
    ::waitpid(spawn(words, {{STDOUT_FILENO, STDERR_FILENO}, {3, outcome.get()}}, SIGTERM), &status, 0);
    if (status == 0) return nlohmann::json::parse(read_file(path_of(outcome), 64 << 20));
    if (!WIFEXITED(status) || WEXITSTATUS(status) != kNoSuchProgram)
      fail(Reason::kInternal, "{} {}", python, describe_exit(status));
  }
  fail(Reason::kNotFound,
       "render needs Python 3.10 or later with matplotlib, and tried {}; run `pip install matplotlib` or `apt install "
       "python3-matplotlib`, or name another Python in SIMCTL_PYTHON",
       fmt::join(pythons_to_try(), " and "));
}

}  // namespace

Exit render(Session& session) {
  const Options& options = session.options();
  const fs::path folder = folder_to_render(session);
  const fs::path out = options.figure.out.empty() ? folder / "figures" : fs::path(options.figure.out);
  session.console().set_status_line("Drawing");
  const nlohmann::json outcome = run_python(render_arguments(options, folder, out));
  if (outcome.contains("error")) refuse("{}: {}", folder.string(), outcome["error"].get<std::string>());
  for (const std::string note : outcome.at("notes")) session.console().note("Note: " + note);
  std::vector<std::string> files;
  std::string text;
  for (const std::string name : outcome.at("files")) {
    files.push_back(as_utf8((out / name).string()));
    text += "Wrote " + printable(files.back()) + "\n";
  }
  session.console().result(nlohmann::json{{"written", files}}.dump(1), text);
  return Exit::kDone;
}

}  // namespace sim::simctl
