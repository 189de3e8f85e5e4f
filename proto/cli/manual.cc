#include "proto/cli/manual.h"

#include <fmt/ranges.h>

#include <sstream>

#include "kernels/core/file.h"
#include "kernels/core/text.h"
#include "kernels/core/version.h"

namespace sim::cli {
namespace {

// Safe at the start of a line, and with the hyphens and quotes that a shell takes.
std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char byte : text) {
    switch (byte) {
      case '\\': escaped += "\\e"; break;
      case '-': escaped += "\\-"; break;
      case '\'': escaped += "\\(aq"; break;
      case '`': escaped += "\\(ga"; break;
      default: escaped += byte;
    }
  }
  return escaped;
}

std::string full_name(const CLI::App& app, char separator) {
  return app.get_parent() == nullptr ? app.get_name()
                                     : full_name(*app.get_parent(), separator) + separator + app.get_name();
}

std::string synopsis_of(const CLI::App& app) {
  std::string text = fmt::format(".B {}\n[\\fIOPTION\\fR]...", roff(full_name(app, ' ')));
  for (const CLI::Option* option : options_of(app)) {
    if (!option->get_positional()) continue;
    const std::string name =
        fmt::format("\\fI{}\\fR{}", roff(value_name(*option)), option->get_expected_max() > 1 ? "..." : "");
    text += option->get_required() ? " " + name : " [" + name + "]";
  }
  return text + (commands_of(app).empty() ? "\n" : " [\\fICOMMAND\\fR]\n");
}

std::string item(const std::string& term, const std::string& meaning) {
  return fmt::format(".TP\n{}\n{}\n", term, roff(meaning));
}

// Its paragraphs, of which some start with a heading such as "Examples:".
std::string sections_in(const std::string& footer) {
  std::string text;
  std::string heading;
  std::istringstream lines(footer);
  for (std::string line; std::getline(lines, line);) {
    if (line.ends_with(':') && !line.starts_with(' ')) {
      heading = CLI::detail::rtrim(line, ":");
      std::ranges::transform(heading, heading.begin(), [](unsigned char letter) { return std::toupper(letter); });
      text += ".SH " + heading + "\n";
    } else if (line.starts_with("  ")) {
      text += ".nf\n" + roff(line.substr(2)) + "\n.fi\n";
    } else {
      if (heading.empty()) text += ".SH " + (heading = "NOTES") + "\n";
      text += line.empty() ? ".PP\n" : roff(line) + "\n";
    }
  }
  for (std::size_t at = 0; (at = text.find(".PP\n.SH")) != std::string::npos;) text.erase(at, 4);
  return text;
}

std::string page_of(const CLI::App& app) {
  std::string commands;
  for (const CLI::App* command : commands_of(app))
    commands += item(fmt::format("\\fB{}\\fR(1)", roff(full_name(*command, '-'))), command->get_description());
  std::string arguments;
  std::string options;
  for (const CLI::Option* option : options_of(app)) {
    const std::string value = value_name(*option).empty() ? "" : "\\fI" + roff(value_name(*option)) + "\\fR";
    if (option->get_positional()) {
      arguments += item(value, option->get_description());
    } else {
      options += item(trim("\\fB" + roff(option->get_name()) + "\\fR " + value), option->get_description());
    }
  }
  std::string page =
      fmt::format(".TH {0} 1 \"\" \"Simserve {1}\" \"Simserve manual\"\n.nh\n.ad l\n.SH NAME\n{0} \\- {2}\n",
                  roff(full_name(app, '-')), version(), roff(app.get_description()));
  for (const auto& [heading, text] : {std::pair{"SYNOPSIS", synopsis_of(app)},
                                      {"COMMANDS", commands},
                                      {"ARGUMENTS", arguments},
                                      {"OPTIONS", options}}) {
    if (!text.empty()) page += fmt::format(".SH {}\n{}", heading, text);
  }
  page += sections_in(app.get_footer()) + ".SH SEE ALSO\n";
  for (const char* program : {"simctl", "simserve", "simworker"}) {
    if (program != full_name(app, ' ')) page += fmt::format("\\fB{}\\fR(1),\n", program);
  }
  return page + "and the whole manual, in Simserve\\(aqs folder \\fIdocs\\fR.\n";
}

void write_pages(const CLI::App& app, const fs::path& folder) {
  write_file(folder / (full_name(app, '-') + ".1"), page_of(app));
  for (const CLI::App* command : commands_of(app)) write_pages(*command, folder);
}

}  // namespace

void add_manual_option(CLI::App& program) {
  const auto write = [&program](const std::string& folder) {
    fs::create_directories(folder);
    write_pages(program, folder);
    throw CLI::Success();
  };
  program.add_option_function<std::string>("--manual", write)->group("");
}

std::vector<const CLI::App*> commands_of(const CLI::App& app) {
  return app.get_subcommands([](const CLI::App* command) { return !command->get_group().empty(); });
}

std::vector<const CLI::Option*> options_of(const CLI::App& app) {
  return app.get_options([](const CLI::Option* option) { return !option->get_group().empty(); });
}

std::string value_name(const CLI::Option& option) {
  if (option.get_positional()) return option.get_name(/*positional=*/true);
  const std::string type = option.get_type_name();  // and after a colon, its rules
  return option.get_items_expected_max() == 0 ? "" : type.substr(0, type.find(':'));
}

}  // namespace sim::cli
