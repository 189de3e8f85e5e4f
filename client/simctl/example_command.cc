#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "client/examples.h"
#include "client/simctl/commands.h"
#include "client/simctl/reports.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim::simctl {
namespace {

void list_examples(Session& session) {
  Rows rows = {{"EXAMPLE", "KIND", "CHECKED", "WHAT IT IS"}};
  nlohmann::json listed = nlohmann::json::array();
  for (const client::Example& example : client::installed_examples()) {
    rows.push_back({example.name, example.kind, example.is_checked ? "yes" : "", example.summary});
    listed.push_back({{"name", example.name},
                      {"kind", example.kind},
                      {"checked", example.is_checked},
                      {"summary", example.summary}});
  }
  session.console().result(nlohmann::json{{"examples", listed}}.dump(1),
                           format_table(rows) + "\nTo start from one: simctl example cavity --out mine.txtpb");
}

}  // namespace

Exit example(Session& session) {
  const Options& options = session.options();
  if (options.name.empty()) {
    list_examples(session);
    return Exit::kDone;
  }
  const std::string text = client::with_comments(client::find_example(options.name));
  if (options.out.empty()) {
    session.console().result_text(text);
    return Exit::kDone;
  }
  if (fs::path(options.out).extension() != ".txtpb") refuse("--out: an example is text, so end its name with .txtpb");
  if (!options.force && fs::exists(options.out))
    fail(Reason::kAlreadyExists, "{} exists; choose another --out, or add --force", options.out);
  write_file(options.out, text);
  session.console().result(nlohmann::json{{"written", std::vector{as_utf8(options.out)}}}.dump(1),
                           printable(fmt::format("Wrote {}; run it with {}", options.out,
                                                 session.command("submit " + shell_word(options.out)))));
  return Exit::kDone;
}

}  // namespace sim::simctl
