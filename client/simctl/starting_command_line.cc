#include "client/simctl/command_builder.h"

namespace sim::simctl {

void add_starting_commands(CommandBuilder& builder, CLI::App& root, Options& options) {
  CLI::App& app = builder.add(root, "example", example, "List the examples, or write one out with comments",
                              {"example", "example cavity --out mine.txtpb", "example phase_field | less"});
  CLI::Option* name =
      app.add_option("EXAMPLE", options.name, "Its name, or a kind of problem")->type_name("")->check(not_empty);
  CLI::Option* out = app.add_option("--out", options.out, "Write it to this file, and not to standard output")
                         ->type_name("FILE")
                         ->check(not_empty)
                         ->needs(name);
  app.add_flag("--force", options.force, "Replace that file")->needs(out);

  builder
      .add(root, "completion", print_completion_script, "Print the script that completes commands in a shell",
           {"completion bash >> ~/.bashrc", "completion zsh >> ~/.zshrc"})
      .add_option_function<std::string>(
          "SHELL", [&options](const std::string& shell) { options.name = shell; }, "bash or zsh")
      ->required()
      ->type_name("")
      ->check(CLI::IsMember({"bash", "zsh"}));
}

}  // namespace sim::simctl
