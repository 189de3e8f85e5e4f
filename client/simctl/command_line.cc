#include "client/simctl/command_line.h"

#include <limits>
#include <sstream>

#include "client/simctl/command_builder.h"
#include "client/simctl/completion.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/core/version.h"
#include "proto/cli/manual.h"

namespace sim::simctl {
namespace {

constexpr const char* kOverview = R"(Examples:
  simctl example cavity --out flow.txtpb
  simctl submit flow.txtpb --set time.steps=5000 --out run1
  simctl submit flow.txtpb --sweep parameters.speed=1,2,5
  simctl render run1
  simctl reference add flow JOB
  simctl login lab.example.org:7070
  simctl grade gpu-challenge work/
  simctl submit --help

A sweep's group has an id, which works wherever a job's does.

Environment:
  SIMCTL_SERVER         the server, in place of the last login
  SIMCTL_TOKEN          a token, in place of the login's
  SIMCTL_CA_FILE        the certificates to trust
  SIMCTL_RETRY_SECONDS  how long to wait for a server that is away
  BROWSER               the program that web opens
  SIMCTL_PYTHON         the Python with matplotlib, for render

Exit status:
  0  done
  1  the answer failed its check
  2  bad input or usage
  3  the job failed or was cancelled
  4  the server is unreachable or denies access)";

// Gives an option's value a name, and leaves its rules to the errors.
class PlainHelp : public CLI::Formatter {
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_positional() || cli::value_name(*option).empty() ? "" : " " + cli::value_name(*option);
  }
};

class CommandLine : CommandBuilder {
 public:
  explicit CommandLine(Options& options) : CommandBuilder(options), options_(options) {
    app_.set_version_flag("--version", std::string("simctl ") + version());
    app_.footer(kOverview);
    app_.formatter(std::make_shared<PlainHelp>());
    app_.require_subcommand(0, 1);
    add_common_options(app_);
    cli::add_manual_option(app_);
    add_starting_commands(*this, app_, options_);
    add_problem_commands();
    add_job_commands();
    add_render_command(*this, app_, options_);
    add_reference_commands();
    add_contest_commands(*this, app_, options_);
    add_server_commands();
    add_login_commands();
    add_user_commands();
    add_cluster_commands(*this, app_, options_);
  }

  Request parse(int argc, char** argv) {
    if (const std::vector<std::string> words(argv + 1, argv + argc); !words.empty() && words[0] == "--complete") {
      plan_completion(app_, std::span(words).subspan(1), options_);
      return {.command = complete};
    }
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      std::ostringstream text;
      app_.exit(request, text, text);
      return {.text = text.str()};
    } catch (const CLI::ParseError& error) {
      if (app_.get_subcommands().empty() && app_.remaining_size() > 0)
        refuse("{} is not a command; see `simctl --help`", quote(app_.remaining().front()));
      refuse("{}; see `{} --help`", error.what(), words_so_far());
    }
    if (chosen() == nullptr) refuse("give a command; see `{} --help`", words_so_far());
    return {.command = chosen()};
  }

 private:
  [[nodiscard]] std::string words_so_far() const {
    std::string words = app_.get_name();
    for (const CLI::App* level = &app_; !level->get_subcommands().empty();) {
      level = level->get_subcommands().front();
      words += " " + level->get_name();
    }
    return words;
  }

  void add_overrides(CLI::App& app) {
    app.add_option("--set", options_.overrides, "Change a field of the problem; may be repeated")
        ->type_name("PATH=VALUE")
        ->allow_extra_args(false);
  }

  CLI::App& add_problem(CLI::App& app) {
    app.add_option("FILE", options_.file, "The problem: .txtpb, .json or .pb")->required()->type_name("");
    add_overrides(app);
    app.add_option("--sweep", options_.sweeps, "A job for each value, as a group; if repeated, for each combination")
        ->type_name("PATH=A,B,...")
        ->allow_extra_args(false);
    return app;
  }

  CLI::App& add_job(CLI::App& app) {
    app.add_option("JOB", options_.job, "The id of a job or group")->required()->type_name("");
    return app;
  }

  CLI::App& add_names(CLI::App& app) {
    app.add_option("NAME", options_.names, "Which; there may be several")->required()->type_name("")->check(not_empty);
    return app;
  }

  CLI::Option* add_owner(CLI::App& app, const char* purpose) {
    return app.add_option("--user", options_.owner, purpose)->type_name("NAME")->check(not_empty);
  }

  static CLI::Option* add_file(CLI::App& app, const char* name, std::string& path, const char* purpose) {
    return app.add_option(name, path, purpose)->type_name("FILE")->check(not_empty);
  }

  CLI::Option* add_out(CLI::App& app, const std::string& purpose) {
    CLI::Option* out = app.add_option("--out", options_.out, purpose)->type_name("DIR")->check(not_empty);
    app.add_flag("--force", options_.force, "Replace another job's results in that folder");
    const auto choose = [this](const std::vector<std::string>& formats) {
      options_.exports = {std::ranges::count(formats, "vtk") > 0, std::ranges::count(formats, "hdf5") > 0};
    };
    app.add_option_function<std::vector<std::string>>("--format", choose,
                                                      "Also write a series for ParaView: .pvd, or HDF5 with XDMF")
        ->type_name("vtk|hdf5")
        ->allow_extra_args(false)
        ->delimiter(',')
        ->check(CLI::IsMember({"npy", "vtk", "hdf5"}));
    return out;
  }

  void add_ranks(CLI::App& app) {
    app.add_option("--ranks", options_.ranks,
                   "Share the job among N devices, with MPI (default: the problem's, else 1)")
        ->type_name("N")
        ->check(not_empty);
  }

  void add_run_options(CLI::App& app) {
    CLI::Option* out = add_out(app, "The folder for the results (default: NAME-ID)");
    app.add_option("--device", options_.device, "Where to run (default: the problem's, else auto)")
        ->type_name("auto|cpu|gpu")
        ->check(CLI::IsMember({"auto", "cpu", "gpu"}, CLI::ignore_case));
    add_ranks(app);
    app.add_option("--priority", options_.priority,
                   "Among your queued jobs, the higher start first (default: 0, or a resumed job's)")
        ->type_name("N")
        ->check(not_empty);
    app.add_option("--time-limit", options_.time_limit, "Stop at a checkpoint after this wall time, such as 15m or 2h")
        ->type_name("TIME")
        ->check(not_empty);
    app.add_flag("--no-check", options_.no_check, "Do not compare the answer with a reference");
    app.add_flag("--detach", options_.detach, "Print the job's id and return at once")->excludes(out, "--format");
    app.add_flag("--timings", options_.timings, "Show where the time went, by stage");
    app.add_flag("--profile", options_.profile, "Time every kernel and transfer, and write trace.json for Perfetto");
    app.add_option("--dump-every", options_.dump_every, "Keep the intermediate arrays of every Nth step, for compare")
        ->type_name("N")
        ->check(CLI::Range(1, std::numeric_limits<int>::max()));
    app.add_option("--dump-from", options_.dump_from, "The step of the first dump (default: 0)")->type_name("STEP");
  }

  void add_selection(CLI::App& app) {
    const auto add_list = [&](const char* name, std::vector<std::string>& values, const char* type,
                              const char* purpose) {
      app.add_option(name, values, purpose)->type_name(type)->allow_extra_args(false)->delimiter(',');
    };
    add_list("--field", options_.fields, "NAME", "Only this field; may be repeated");
    add_list("--step", options_.steps, "N|last", "Only this snapshot, or the final fields; may be repeated");
    add_list("--slice", options_.slices, "AXIS=N", "Only the cells with this index along x, y or z, from 0");
  }

  CLI::Option* add_tolerance(CLI::App& app, const char* purpose) {
    return app.add_option("--tolerance", options_.tolerance, purpose)->type_name("NUMBER")->check(not_empty);
  }

  void add_problem_commands() {
    CLI::App& submitting =
        add_problem(add(app_, "submit", submit, "Run a problem, show its progress and fetch the results",
                        {"submit examples/rotating-disc.txtpb", "submit flow.pb --device gpu --out run1",
                         "submit flow.txtpb --set 'grid.cells=[512,512]' --set precision=FLOAT64",
                         "submit flow.txtpb --set parameters.speed=2 --detach", "submit flow.txtpb --profile",
                         "submit flow.txtpb --verify",
                         "submit flow.txtpb --sweep parameters.speed=1,2,5 --sweep 'grid.cells=[64,64],[128,128]'",
                         "submit next.txtpb --set advection.ink.result.job=JOB"}));
    add_run_options(submitting);
    CLI::Option* verify =
        submitting.add_flag("--verify", options_.verify, "Also run on the CPU in float64, and compare stage by stage")
            ->excludes("--detach", "--sweep");
    add_tolerance(submitting, "For --verify: the largest max rel error that passes (default: 0.001)")->needs(verify);

    add_problem(add(app_, "tune", tune, "Find and remember the fastest kernels for the server's GPU",
                    {"tune", "tune flow.txtpb", "tune flow.txtpb --sweep 'grid.cells=[1024,1024],[4096,4096]'"}))
        .get_option("FILE")
        ->required(false)
        ->description("The problem to tune for (default: common ones)");

    CLI::App& resuming =
        add_job(add(app_, "resume", resume, "Continue a finished job, as a new one",
                    {"resume JOB --end 2000", "resume JOB --steps 50000 --out longer", "resume JOB --time-limit 2h"}));
    CLI::Option* end =
        resuming.add_option("--end", options_.end, "The time to reach")->type_name("TIME")->check(not_empty);
    resuming.add_option("--steps", options_.total_steps, "The step to reach, counted from 0")
        ->type_name("N")
        ->check(not_empty)
        ->excludes(end);
    add_overrides(resuming);
    add_run_options(resuming);

    CLI::App& validating =
        add(app_, "validate", validate, "Check a problem and its inputs, without a server", {"validate flow.txtpb"});
    add_problem(validating);
    add_ranks(validating);

    CLI::App& converting = add(app_, "convert", convert, "Write a problem in another format",
                               {"convert flow.txtpb flow.pb", "convert flow.pb long.json --set time.steps=10000"});
    converting.add_option("IN", options_.first, "The problem to read")->required()->type_name("");
    converting.add_option("OUT", options_.second, "The file to write; its ending gives the format")
        ->required()
        ->type_name("");
    add_overrides(converting);

    add(app_, "upload", upload, "For programs: send problems' files, and print the problems with arrays in their place",
        {"upload flow.txtpb --json"})
        .add_option("FILE", options_.files, "The problems")
        ->required()
        ->type_name("");
  }

  void add_job_commands() {
    add_out(add_job(add(app_, "watch", watch, "Show a job's progress until it ends",
                        {"watch JOB", "watch JOB --out run1"})),
            "Also fetch the results into this folder");
    app_.get_subcommand("watch")->get_option("--format")->needs("--out");
    add_job(add(app_, "wait", wait, "Wait quietly for a job, and exit as submit would",
                {"wait \"$(simctl submit flow.txtpb --detach)\""}));
    CLI::App& getting =
        add_job(add(app_, "get", get, "Fetch a job's results, waiting for them if need be",
                    {"get JOB --out run1", "get JOB --format vtk", "get JOB --field c --step 5000 --slice z=128"}));
    add_out(getting, "The folder for the results (default: NAME-ID)");
    add_selection(getting);
    add_job(add(app_, "show", show, "Describe a job as it is now", {"show JOB", "show JOB --json"}));
    add_job(add(app_, "cancel", cancel, "Stop a job that is queued or running", {"cancel JOB"}));
    add_job(add(app_, "priority", set_priority, "Move a job among your queued ones", {"priority JOB 5"}))
        .add_option("N", options_.priority, "The higher start first; jobs are submitted with 0")
        ->required()
        ->type_name("")
        ->check(not_empty);
    add(app_, "delete", delete_jobs, "Remove finished jobs and their results from the server", {"delete JOB JOB"})
        .add_option("JOB", options_.jobs, "Their ids")
        ->required()
        ->type_name("");
    CLI::App& listing =
        add(app_, "list", list, "List jobs and groups, newest first", {"list", "list --all --json", "list GROUP"});
    CLI::Option* limit = listing.add_option("--limit", options_.limit, "How many (default: 50)")
                             ->type_name("N")
                             ->check(CLI::Range(1, 1000000));
    listing.add_flag("--all", options_.all, "Every job")->excludes(limit);
    CLI::Option* owner = add_owner(listing, "For admins: only this user's");
    listing.add_option("GROUP", options_.job, "List all the jobs of this group")->type_name("")->excludes(owner, limit);
  }

  void add_reference_commands() {
    const std::vector<std::string> examples = {"reference add flow JOB", "reference add exact answers/"};
    CLI::App& group = add(app_, "reference", nullptr, "Keep the answers that jobs are checked against", examples);
    CLI::App& adding =
        add(group, "add", add_reference, "Keep a job's fields, or a folder of FIELD.npy files", examples);
    adding.add_option("NAME", options_.name, "What to call it")->required()->type_name("");
    adding.add_option("JOB|DIR|FILE", options_.first, "Where its fields come from")->required()->type_name("");
    adding.add_flag("--force", options_.force, "Replace a reference of that name");
    CLI::Option* publish =
        adding.add_flag("--publish", options_.publish, "For admins: check every user's jobs against it");
    adding.add_flag("--private", options_.keep_private, "Do not publish it, even on the server's own socket")
        ->excludes(publish);
    add_tolerance(adding, "The largest max rel error that passes `simctl check` (default: 0.001)");
    add(group, "list", list_references, "List the references", {"reference list"});
    add_owner(add_names(add(group, "remove", remove_reference, "Remove references",
                            {"reference remove flow", "reference remove sweep-{000..005}"})),
              "For admins: whose it is");

    CLI::App& comparing = add(app_, "compare", compare, "Check one run against another, and find where they part",
                              {"compare run1 run2", "compare JOB exact.npy --tolerance 1e-6"});
    comparing.add_option("A", options_.first, "The answer: a job, a folder, a file or FILE:DATASET")
        ->required()
        ->type_name("");
    comparing.add_option("B", options_.second, "The reference, likewise")->required()->type_name("");
    add_tolerance(comparing, "The largest max rel error that passes (default: 0.001)");
    add_file(comparing, "--plot", options_.plot, "Where to draw the errors by step (default: compare-A-B.svg)");

    CLI::App& checking =
        add(app_, "check", check, "Grade answer files against a stored reference",
            {"check exact answer.npy", "check ada/homework-1 results/", "check homework-1 --all class/"});
    checking.add_option("REFERENCE", options_.name, "Its name, or USER/NAME for another user's")
        ->required()
        ->type_name("")
        ->check(not_empty);
    checking.add_option("FILE|DIR", options_.first, "An array's file, or a folder of FIELD.npy files")
        ->required()
        ->type_name("");
    checking.add_flag("--all", options_.all, "DIR has a subfolder or .npy file a student");
    add_tolerance(checking, "The largest max rel error that passes (default: the reference's)");
  }

  void add_server_commands() {
    add(app_, "status", status, "Show the server's devices, their jobs and the queue", {"status"});
    CLI::App& web = add(app_, "web", open_web_page, "Open the server's web page in a browser, signed in as you",
                        {"web", "web vrf6qtet", "web --contest advection-2030", "web --no-browser"});
    CLI::Option* job = web.add_option("JOB", options_.job, "Go to this job or group")->type_name("")->check(not_empty);
    web.add_option("--contest", options_.name, "Go to this contest's leaderboard")
        ->type_name("NAME")
        ->check(not_empty)
        ->excludes(job);
    web.add_flag("--no-browser", options_.no_browser, "Only print the link");
    add(app_, "limits", limits, "Show the most that the server takes", {"limits"});
    add(app_, "doctor", doctor, "Check the connection, and the server's driver, devices and disk", {"doctor"});
    CLI::App& draining = add(app_, "drain", drain, "For admins: let running jobs end, and start no others",
                             {"drain --wait", "drain gpu1 --reason 'a new fan'"});
    draining.add_option("--reason", options_.reason, "What to tell those who wait")->type_name("TEXT");
    draining.add_flag("--wait", options_.until_idle, "Return once the drained devices are idle");
    for (CLI::App* app : {&draining, &add(app_, "undrain", undrain, "For admins: start jobs again", {"undrain"})})
      app->add_option("DEVICE", options_.devices, "As status names it, or a host, gpu or cpu (default: all)")
          ->type_name("");
  }

  void add_login_commands() {
    CLI::App& entering =
        add(app_, "login", login, "Remember a server, and the token that it asks for",
            {"login lab.example.org:7070", "login lab.example.org:7070 < token.txt",
             "login lab.example.org:7070 --certificate me.pem --key me.key --ca lab.pem", "login local"});
    entering.add_option("ADDRESS", options_.first, "HOST:PORT, unix:PATH or local")
        ->required()
        ->type_name("")
        ->check(not_empty);
    add_file(entering, "--ca", options_.authority_file,
             "The certificates to trust (default: the one that the token names, else the system's)");
    CLI::Option* certificate =
        add_file(entering, "--certificate", options_.certificate_file, "Your client certificate, in place of a token");
    add_file(entering, "--key", options_.key_file, "Its private key (default: in the same file)")->needs(certificate);
    add(app_, "logout", logout, "Forget a server and its token", {"logout"})
        .add_option("ADDRESS", options_.first, "Which (default: that of the last login)")
        ->type_name("")
        ->check(not_empty);
  }

  void add_user_settings(CLI::App& app) {
    app.add_option("NAME", options_.name, "The user's name")->required()->type_name("")->check(not_empty);
    app.add_option("--full-name", options_.full_name, "For people")->type_name("TEXT");
    CLI::Option* admin = app.add_flag_callback(
        "--admin", [this] { options_.admin = true; }, "They see everything, and manage the server");
    app.add_flag_callback(
           "--no-admin", [this] { options_.admin = false; }, "They do not, as is the default for a new user")
        ->excludes(admin);
    app.add_option("--quota", options_.quota, "The most that they may store, such as 50G, or default")
        ->type_name("SIZE")
        ->check(not_empty);
    add_file(app, "--certificate", options_.certificate_file, "Their client certificate, in PEM");
  }

  void add_user_commands() {
    CLI::App& group = add(app_, "user", nullptr, "For admins: manage the server's users",
                          {"user add ada", "user import class.csv --out tokens.csv"});
    add_user_settings(add(group, "add", add_user, "Add a user, and print their token",
                          {"user add ada", "user add grace --admin --quota 2T"}));
    CLI::App& importing = add(group, "import", import_users, "Add the users of a table, and print their tokens as CSV",
                              {"user import class.csv --out tokens.csv"});
    importing.add_option("FILE", options_.file, "CSV with the column name, and any of full_name, admin and quota")
        ->required()
        ->type_name("");
    add_file(importing, "--out", options_.out, "Write the tokens to this new file, which only you can read");
    importing.add_option("--name-column", options_.name_column, "The heading of the names, if it is another")
        ->type_name("HEADING")
        ->check(not_empty);
    importing.add_flag("--renew", options_.renew, "Also replace the tokens of those who exist");
    add(group, "list", list_users, "List the users, and what they store", {"user list"});
    add_user_settings(add(group, "set", set_user, "Change a user", {"user set ada --quota 500G"}));
    add(group, "token", renew_token, "Replace a token; anyone may replace their own", {"user token ada", "user token"})
        .add_option("NAME", options_.name, "Whose (default: yours)")
        ->type_name("")
        ->check(not_empty);
    add_names(add(group, "revoke", revoke_users, "Lock users out, and keep their jobs", {"user revoke ada"}));
    add_names(add(group, "remove", remove_users, "Remove users", {"user remove ada --force"}))
        .add_flag("--force", options_.force, "Also cancel and delete their jobs, references, entries and contests");
  }

  Options& options_;
  CLI::App app_{"Runs simulation problems on a Simserve daemon, and checks the answers.", "simctl"};
};

}  // namespace

Request parse_command_line(int argc, char** argv, Options& options) { return CommandLine(options).parse(argc, argv); }

}  // namespace sim::simctl
