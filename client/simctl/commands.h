#pragma once

// A function for each command. Each prints its result, or throws.

#include "client/simctl/session.h"

namespace sim::simctl {

using Command = Exit (*)(Session& session);

// submit_commands.cc
Exit submit(Session& session);
Exit resume(Session& session);
Exit upload(Session& session);

// tune_command.cc
Exit tune(Session& session);

// problem_commands.cc
Exit validate(Session& session);
Exit convert(Session& session);

// job_commands.cc
Exit watch(Session& session);
Exit wait(Session& session);
Exit get(Session& session);
Exit show(Session& session);
Exit cancel(Session& session);
Exit set_priority(Session& session);
Exit delete_jobs(Session& session);
Exit list(Session& session);

// reference_commands.cc
Exit add_reference(Session& session);
Exit list_references(Session& session);
Exit remove_reference(Session& session);

// compare.cc
Exit compare(Session& session);

// check_command.cc
Exit check(Session& session);

// grade_commands.cc
Exit grade(Session& session);
Exit regrade(Session& session);

// contest_creation.cc
Exit create_contest(Session& session);

// contest_commands.cc
Exit write_toolkit(Session& session);
Exit list_contests(Session& session);
Exit show_contest(Session& session);
Exit extend_deadline(Session& session);
Exit delete_contest(Session& session);
Exit leaderboard(Session& session);
Exit list_entries(Session& session);
Exit show_entry(Session& session);
Exit fetch_source(Session& session);
Exit disqualify(Session& session);

// export_command.cc
Exit export_grades(Session& session);

// web_command.cc
Exit open_web_page(Session& session);

// server_commands.cc
Exit status(Session& session);
Exit limits(Session& session);
Exit drain(Session& session);
Exit undrain(Session& session);
Exit resume_slurm(Session& session);

// worker_commands.cc
Exit add_worker_token(Session& session);
Exit list_worker_tokens(Session& session);
Exit remove_worker_token(Session& session);

// login_commands.cc
Exit login(Session& session);
Exit logout(Session& session);

// user_commands.cc
Exit add_user(Session& session);
Exit import_users(Session& session);
Exit list_users(Session& session);
Exit set_user(Session& session);
Exit renew_token(Session& session);
Exit revoke_users(Session& session);
Exit remove_users(Session& session);

// render_command.cc
Exit render(Session& session);

// example_command.cc
Exit example(Session& session);

// completion.cc
Exit complete(Session& session);
Exit print_completion_script(Session& session);

// doctor.cc
Exit doctor(Session& session);

}  // namespace sim::simctl
