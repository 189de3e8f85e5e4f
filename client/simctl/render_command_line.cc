#include "client/simctl/command_builder.h"

namespace sim::simctl {

void add_render_command(CommandBuilder& builder, CLI::App& root, Options& options) {
  CLI::App& app = builder.add(root, "render", render, "Draw stills, an animation and the series of a job's results",
                              {"render run1", "render JOB --field c --slice z=64 --range 0.3,0.7 --format svg",
                               "render run1 --step 0,5000,last --out paper"});
  app.add_option("DIR|JOB", options.first, "A folder of results, or a job or group to fetch first")
      ->required()
      ->type_name("")
      ->check(not_empty);
  app.add_option("--out", options.figure.out, "The folder for the figures (default: figures, among the results)")
      ->type_name("DIR")
      ->check(not_empty);
  app.add_option("--slice", options.slices, "The cells with this index along x, y or z (default in 3D: the middle z)")
      ->type_name("AXIS=N")
      ->allow_extra_args(false)
      ->delimiter(',');
  const auto pass_on = [&](const std::string& name, const char* type, const char* purpose) {
    const auto keep = [&options, name](const std::vector<std::string>& values) {
      for (const std::string& value : values) options.figure.words.emplace_back(name).append("=").append(value);
    };
    return app.add_option_function<std::vector<std::string>>(name, keep, purpose)
        ->type_name(type)
        ->allow_extra_args(false)
        ->check(not_empty);
  };
  pass_on("--field", "NAME", "Only this field; may be repeated")->delimiter(',');
  app.add_option("--step", options.steps, "Only a still of this step; may be repeated")
      ->type_name("N|last")
      ->allow_extra_args(false)
      ->delimiter(',');
  pass_on("--range", "LOW,HIGH", "The ends of the colour scale (default: the extremes of all that is drawn)");
  pass_on("--window", "X0,X1,Y0,Y1",
          "The part to show, along the picture's two axes (default: all, or a mesh's fine part)");
  pass_on("--format", "png|svg|pdf", "Of the stills and the series (default: png)")
      ->check(CLI::IsMember({"png", "svg", "pdf"}));
  pass_on("--colormap", "NAME", "One of matplotlib's (default: viridis)");
  pass_on("--fps", "N", "Frames a second of the animation (default: 10)")->check(CLI::Range(0.1, 50.0));
}

}  // namespace sim::simctl
