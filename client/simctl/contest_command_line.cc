#include "client/simctl/command_builder.h"

namespace sim::simctl {
namespace {

class ContestCommandLine {
 public:
  ContestCommandLine(CommandBuilder& builder, CLI::App& root, Options& options)
      : builder_(builder), root_(root), options_(options) {}

  void add_grading() {
    CLI::App& writing = builder_.add(root_, "toolkit", write_toolkit, "Write the GPU Challenge toolkit and its sample",
                                     {"toolkit work && cd work && make && ./main 1"});
    add_operand(writing, "DIR", options_.out, "Where to put it");
    writing.add_flag("--force", options_.force, "Also replace the sample's files that have been changed");

    CLI::App& grading =
        add_contest(builder_.add(root_, "grade", grade, "Have a program built, run, timed and checked",
                                 {"grade gpu-challenge work/", "grade gpu-challenge --all class/",
                                  "grade gpu-challenge ada.zip --student ada --command './solver -n {}'"}));
    add_operand(grading, "PATH", options_.first, "A folder, tar or zip with a Makefile");
    CLI::Option* all =
        grading.add_flag("--all", options_.all, "For teachers: PATH has a subfolder or archive a student");
    add_student(grading, "For teachers: whose work it is")->excludes(all);
    add_grading_options(grading);

    CLI::App& regrading =
        builder_.add(root_, "regrade", regrade, "For teachers: grade again, and keep the earlier verdicts",
                     {"regrade gpu-challenge", "regrade ENTRY --command './main -gpu {}'"});
    regrading.add_option("CONTEST|ENTRY", options_.names, "Which; there may be several")
        ->required()
        ->type_name("")
        ->check(not_empty);
    add_student(regrading, "Only this student's entries of the contest");
    regrading.add_flag("--ungraded", options_.ungraded,
                       "Only its entries that are outdated, or whose grading failed or was cancelled");
    add_grading_options(regrading);

    add_contest(builder_.add(root_, "leaderboard", leaderboard, "Rank each student's fastest accepted entry",
                             {"leaderboard gpu-challenge"}));
  }

  void add_contests() {
    CLI::App& group = builder_.add(root_, "contest", nullptr, "Set problems for students, and export their grades",
                                   {"contest create contest.txtpb", "contest export gpu-challenge --out grades.csv"});
    CLI::App& creating = builder_.add(group, "create", create_contest, "Compute a contest's references, and open it",
                                      {"contest create contest.txtpb"});
    add_operand(creating, "FILE", options_.file, "The contest: .txtpb, .json or .pb");
    creating.add_flag("--force", options_.force, "Change your contest of that name; its entries stay");
    builder_.add(group, "list", list_contests, "List the contests that you can enter", {"contest list"});
    add_contest(builder_.add(group, "show", show_contest, "Show a contest's problems and rules",
                             {"contest show gpu-challenge"}));

    CLI::App& extending =
        add_contest(builder_.add(group, "extend", extend_deadline, "Give one student a later deadline",
                                 {"contest extend gpu-challenge ada 2030-03-08T17:00+09:00"}));
    add_operand(extending, "STUDENT", options_.student, "A user's name");
    CLI::Option* deadline =
        extending.add_option("DEADLINE", options_.second, "With its offset from UTC")->type_name("")->check(not_empty);
    extending.add_flag("--undo", options_.undo, "Take the extension back")->excludes(deadline);

    add_export(group);
    add_contest(
        builder_.add(group, "delete", delete_contest, "Remove a contest", {"contest delete gpu-challenge --force"}))
        .add_flag("--force", options_.force, "Also delete its entries and their grades");
  }

  void add_entries() {
    CLI::App& group = builder_.add(root_, "entry", nullptr, "Look at the programs that were sent to a contest",
                                   {"entry list gpu-challenge", "entry show ENTRY"});
    add_student(add_contest(builder_.add(group, "list", list_entries, "List your entries, or as the teacher everyone's",
                                         {"entry list gpu-challenge"})),
                "For teachers: only this student's");
    add_entry(builder_.add(group, "show", show_entry, "Show an entry's grade, logs and earlier verdicts",
                           {"entry show ENTRY"}));
    CLI::App& fetching =
        add_entry(builder_.add(group, "source", fetch_source, "Fetch an entry's archive, as it was sent",
                               {"entry source ENTRY --out ada.tar"}));
    add_out(fetching, "The file to write (default: STUDENT-ENTRY, with the archive's ending)")->type_name("FILE");
    fetching.add_flag("--force", options_.force, "Replace that file");
    CLI::App& ruling = add_entry(builder_.add(group, "disqualify", disqualify, "For teachers: rule an entry out",
                                              {"entry disqualify ENTRY --reason 'it uses another scheme'"}));
    CLI::Option* reason = ruling.add_option("--reason", options_.reason, "What to tell the student")->type_name("TEXT");
    ruling.add_flag("--undo", options_.undo, "Let it count again")->excludes(reason);
  }

 private:
  static void add_operand(CLI::App& app, const char* name, std::string& value, const char* purpose) {
    app.add_option(name, value, purpose)->required()->type_name("")->check(not_empty);
  }

  CLI::App& add_contest(CLI::App& app) {
    add_operand(app, "CONTEST", options_.name, "Its name");
    return app;
  }

  CLI::App& add_entry(CLI::App& app) {
    add_operand(app, "ENTRY", options_.entry, "Its id");
    return app;
  }

  CLI::Option* add_student(CLI::App& app, const char* purpose) {
    return app.add_option("--student", options_.student, purpose)->type_name("NAME")->check(not_empty);
  }

  CLI::Option* add_out(CLI::App& app, const char* purpose) {
    return app.add_option("--out", options_.out, purpose)->check(not_empty);
  }

  void add_grading_options(CLI::App& app) {
    app.add_option("--command", options_.command, "For teachers: in place of ./main, with {} for the problem's number")
        ->type_name("TEXT")
        ->check(not_empty);
    app.add_option("--build-command", options_.build_command, "For teachers: in place of make")
        ->type_name("TEXT")
        ->check(not_empty);
    app.add_flag("--detach", options_.detach, "Print the entry's id and return at once");
  }

  void add_export(CLI::App& group) {
    CLI::App& app = add_contest(builder_.add(group, "export", export_grades,
                                             "Write the points and times of each student's best entry",
                                             {"contest export gpu-challenge --out grades.csv",
                                              "contest export gpu-challenge --format gradescope --out results/",
                                              "contest export gpu-challenge --entry ENTRY --out results.json"}));
    app.add_option("--format", options_.format, "(default: junit for .xml, gradescope for .json, else csv)")
        ->type_name("csv|junit|gradescope")
        ->transform(CLI::IsMember({"csv", "junit", "gradescope"}, CLI::ignore_case));
    add_out(app, "The file, or a folder for each student's results.json (default: standard output)")->type_name("PATH");
    CLI::Option* student = add_student(app, "Only this student");
    app.add_option("--entry", options_.entry, "Only this entry")
        ->type_name("ENTRY")
        ->check(not_empty)
        ->excludes(student);
    app.add_flag("--partial", options_.partial, "Even if some entries are yet to be graded");
  }

  CommandBuilder& builder_;
  CLI::App& root_;
  Options& options_;
};

}  // namespace

void add_contest_commands(CommandBuilder& builder, CLI::App& root, Options& options) {
  ContestCommandLine commands(builder, root, options);
  commands.add_grading();
  commands.add_contests();
  commands.add_entries();
}

}  // namespace sim::simctl
