#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <cstdlib>

#include "client/simctl/commands.h"
#include "kernels/core/process.h"
#include "kernels/core/text.h"

namespace sim::simctl {
namespace {

// The server says that there is no such job or contest before a browser does.
std::string route_for(Session& session) {
  const Options& options = session.options();
  if (!options.job.empty()) return "jobs/" + session.server().get(options.job).id();
  if (!options.name.empty()) return "contests/" + session.server().get_contest(options.name).name();
  return "";
}

// Returns whether a browser has taken it, as far as one can tell without waiting for that to end.
bool show_in_browser(const std::string& url) {
  const std::optional<std::string> chosen = environment_variable("BROWSER");
  if (!chosen && !environment_variable("DISPLAY") && !environment_variable("WAYLAND_DISPLAY")) return false;
  const Descriptor nowhere("/dev/null", O_WRONLY);
  const pid_t browser = spawn({"/usr/bin/env", chosen.value_or("xdg-open"), url},
                              {{STDOUT_FILENO, nowhere.get()}, {STDERR_FILENO, nowhere.get()}});
  return await_exit(browser, 0.5).value_or(EXIT_SUCCESS) == EXIT_SUCCESS;
}

}  // namespace

Exit open_web_page(Session& session) {
  const std::string route = route_for(session);
  v1::CreateWebLinkRequest request;
  request.set_host(session.server_host());
  request.set_start(session.is_local());
  const v1::WebLink link = session.server().create_web_link(request);
  const std::string url = fmt::format("{}#/{}?ticket={}", link.url(), route, link.ticket());

  // A browser gets nothing but a web page's address, whatever the server has sent.
  const bool opened = !session.options().no_browser && (url.starts_with("https://") || url.starts_with("http://")) &&
                      show_in_browser(url);
  session.console().note(opened ? "Opened it in your browser. If that did not work, open this link within 5 minutes:"
                                : "Open this link within 5 minutes. It signs one browser in as you:");
  session.console().result(nlohmann::json{{"url", url}, {"opened", opened}}.dump(1), printable(url));
  if (!link.own_certificate().empty()) {
    session.console().note("The browser will warn that it does not know the server's certificate, whose SHA-256 is " +
                           link.own_certificate());
  }
  return Exit::kDone;
}

}  // namespace sim::simctl
