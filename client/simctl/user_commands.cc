#include <fmt/ranges.h>

#include "client/formats/csv.h"
#include "client/formats/quantities.h"
#include "client/formats/user_list.h"
#include "client/logins.h"
#include "client/simctl/commands.h"
#include "client/simctl/reports.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"
#include "proto/spec/users.h"
#include "proto/tls/certificate.h"

namespace sim::simctl {
namespace {

v1::UserSettings settings_in(const Options& options) {
  v1::UserSettings user;
  user.set_name(options.name);
  if (options.full_name) user.set_full_name(*options.full_name);
  if (options.admin) user.set_admin(*options.admin);
  if (options.quota == "default") {
    user.set_default_quota(true);
  } else if (!options.quota.empty()) {
    user.set_quota_bytes(within("--quota", [&] { return client::parse_bytes(options.quota); }));
  }
  // The file may hold the private key too, which must stay here.
  if (!options.certificate_file.empty())
    user.set_certificate(tls::Certificate(tls::read_certificates(options.certificate_file)).pem());
  spec::check_user(user);
  return user;
}

std::string how_to_log_in(Session& session) {
  const bool remote = !session.is_local() && !rpc::Address(session.server_name()).is_socket();
  return fmt::format("`simctl login {}`", remote ? printable(shell_word(session.server_name())) : "HOST:PORT");
}

std::string hand_over(Session& session, const v1::User& user) {
  return fmt::format("Their token, which is not shown again:\n\n    {}\n\nThey run {}, and paste it.",
                     printable(user.token()), how_to_log_in(session));
}

std::string credentials_of(const v1::User& user) {
  const bool certified = !user.certificate_fingerprint().empty();
  if (user.has_token()) return certified ? "token, certificate" : "token";
  return certified ? "certificate" : "revoked";
}

std::string tabulate_users(const std::vector<v1::User>& users) {
  Rows rows = {{"NAME", "ROLE", "ACCESS", "STORED", "QUOTA", "FULL NAME"}};
  for (const v1::User& user : users) {
    rows.push_back({user.name(), user.admin() ? "admin" : "user", credentials_of(user),
                    format_size(user.stored_bytes()), user.has_quota_bytes() ? format_size(user.quota_bytes()) : "none",
                    user.full_name()});
  }
  return format_table(rows);
}

std::string format_tokens(const v1::AddUsersResponse& added) {
  std::string table = client::format_csv_row({"name", "full_name", "token"});
  for (const v1::User& user : added.users())
    table += client::format_csv_row({user.name(), user.full_name(), user.token()});
  return table;
}

// But for the caller, whose token this connection uses.
void renew_existing(Session& session, v1::AddUsersResponse& added) {
  const std::string caller = session.server().status().caller().name();
  for (const std::string& name : std::exchange(*added.mutable_existing(), {})) {
    if (name == caller) {
      added.add_existing(name);
    } else {
      *added.add_users() = session.server().renew_token(name);
    }
  }
}

// So that a slip changes none.
std::vector<std::string> existing_names(Session& session) {
  const v1::ListUsersResponse all = session.server().list_users();
  for (const std::string& name : session.options().names) {
    if (std::ranges::none_of(all.users(),
                             [&](const v1::User& user) { return lower_case(user.name()) == lower_case(name); }))
      fail(Reason::kNotFound, "there is no user {}; see `simctl user list`", quote(as_utf8(name)));
  }
  return session.options().names;
}

}  // namespace

Exit add_user(Session& session) {
  v1::AddUsersRequest request;
  *request.add_users() = settings_in(session.options());
  const v1::User user = session.server().add_users(request).users(0);
  const std::string next = user.token().empty()
                               ? fmt::format("They run {} with --certificate, --key and --ca.", how_to_log_in(session))
                               : hand_over(session, user);
  session.console().result(spec::to_json(user), fmt::format("Added the {} {}. {}", user.admin() ? "admin" : "user",
                                                            printable(user.name()), next));
  return Exit::kDone;
}

Exit import_users(Session& session) {
  const Options& options = session.options();
  const client::UserList list = client::read_user_list(options.file, options.name_column);
  if (!options.out.empty()) {  // before the tokens exist, as they are given only once
    if (fs::exists(fs::symlink_status(options.out)))
      fail(Reason::kAlreadyExists, "{} exists, and may hold tokens; choose another --out", options.out);
    OutputFile::draft_beside(options.out);
  }
  v1::AddUsersRequest request;
  request.mutable_users()->Assign(list.users.begin(), list.users.end());
  request.set_skip_existing(true);
  v1::AddUsersResponse added = session.server().add_users(request);
  if (options.renew) renew_existing(session, added);
  if (!options.out.empty()) write_secret_file(options.out, format_tokens(added));
  if (!list.ignored_columns.empty())
    session.console().note(
        shorten(fmt::format("Note: these columns are ignored: {}", fmt::join(list.ignored_columns, ", ")), 400));
  if (!added.existing().empty())
    session.console().note(shorten(fmt::format("Note: these users exist, and are left as they are (see --renew): {}",
                                               fmt::join(added.existing(), ", ")),
                                   400));
  const std::string summary =
      fmt::format("Made tokens for {}. Each runs {}, and pastes their token{}", count_of(added.users_size(), "user"),
                  how_to_log_in(session), options.out.empty() ? "" : " from " + printable(options.out));
  if (options.out.empty()) session.console().note(summary);
  session.console().result(spec::to_json(added), options.out.empty() ? format_tokens(added) : summary);
  return Exit::kDone;
}

Exit list_users(Session& session) {
  const v1::ListUsersResponse all = session.server().list_users();
  session.console().result(spec::to_json(all),
                           all.users().empty() ? "No users" : tabulate_users({all.users().begin(), all.users().end()}));
  return Exit::kDone;
}

Exit set_user(Session& session) {
  const v1::User user = session.server().update_user(settings_in(session.options()));
  session.console().result(spec::to_json(user), tabulate_users({user}));
  return Exit::kDone;
}

Exit renew_token(Session& session) {
  const std::string caller = session.server().status().caller().name();
  const v1::User user = session.server().renew_token(session.options().name);
  const bool own = user.name() == caller;
  session.console().result(
      spec::to_json(user),
      own ? fmt::format("Revoked your token. The new one, which is not shown again:\n\n    {}", printable(user.token()))
          : fmt::format("Revoked the old token of {}. {}", printable(user.name()), hand_over(session, user)));
  if (!own || !client::read_logins().servers().contains(session.server_name())) return Exit::kDone;
  client::change_logins([&](client::Logins& logins) {
    client::Login& saved = (*logins.mutable_servers())[session.server_name()];
    if (saved.token() == session.login().token()) saved.set_token(user.token());
  });
  return Exit::kDone;
}

Exit revoke_users(Session& session) {
  v1::ListUsersResponse revoked;
  for (const std::string& name : existing_names(session)) *revoked.add_users() = session.server().revoke_user(name);
  session.console().result(
      spec::to_json(revoked),
      printable(fmt::format("Revoked the access of {}. Their jobs go on, and {} gives it back",
                            fmt::join(session.options().names, ", "), session.command("user token NAME"))));
  return Exit::kDone;
}

Exit remove_users(Session& session) {
  v1::ListUsersResponse removed;
  for (const std::string& name : existing_names(session))
    *removed.add_users() = session.server().remove_user(name, session.options().force);
  session.console().result(spec::to_json(removed),
                           printable(fmt::format("Removed {}", fmt::join(session.options().names, ", "))));
  return Exit::kDone;
}

}  // namespace sim::simctl
