#include <unistd.h>

#include <iostream>

#include "cli/common.hpp"
#include "cli/output.hpp"
#include "ops/users.hpp"

namespace etesian::cli {
namespace {

std::string chosen_password(const Invocation& in) {
  if (in.has("--password") && in.has("--use-random-password")) {
    throw UsageError("--password and --use-random-password exclude each other", "give one");
  }
  if (in.has("--password")) return in.text("--password");
  if (in.has("--use-random-password")) return random_secret();
  std::string password;
  if (isatty(STDIN_FILENO) == 0) {
    std::getline(std::cin, password);
    if (password.ends_with('\r')) password.pop_back();
    if (password.empty()) throw UsageError("no password was given", "give -p, or write it to standard input");
    return password;
  }
  password = getpass("Password: ");
  if (password != getpass("Again: ")) throw Failure("the two passwords differ");
  return password;
}

Account named_account(Store& store, const Invocation& in) {
  Names known;
  for (const Account& account : page_of_accounts(store, {}).rows) {
    if (account.username == in.text("--username")) return account;
    known.push_back(account.username);
  }
  fail_unknown("user", in.text("--username"), known, "see 'etesian users list'");
}

int add_account(const Invocation& in) {
  Workspace workspace(in.settings());
  const Account account{in.text("--username"), parse_name<Role>(in.text("--role")).value(),
                        in.find("--firstname").value_or(""), in.find("--lastname").value_or(""),
                        in.find("--email").value_or("")};
  const std::string password = chosen_password(in);
  if (!create_user(workspace.store(), account, password)) {
    throw Failure(fmt::format("there is already a user '{}'", account.username), "see 'etesian users reset-password'");
  }
  fmt::print("User \"{}\" created with role \"{}\"\n", account.username, name_of(account.role));
  if (in.has("--use-random-password")) fmt::print("Password: {}\n", password);
  return 0;
}

int list_accounts(const Invocation& in) {
  Workspace workspace(in.settings());
  std::vector<Json> rows;
  for (const Account& account : page_of_accounts(workspace.store(), {}).rows) {
    rows.push_back({{"username", account.username},
                    {"email", account.email},
                    {"first_name", account.first_name},
                    {"last_name", account.last_name},
                    {"roles", Json::array({account.role})}});
  }
  print_rows(in, rows);
  return 0;
}

int remove_account(const Invocation& in) {
  Workspace workspace(in.settings());
  delete_user(workspace.store(), named_account(workspace.store(), in).username, LastAdmin::MayGo);
  fmt::print("User \"{}\" deleted\n", in.text("--username"));
  return 0;
}

int reset_password(const Invocation& in) {
  Workspace workspace(in.settings());
  const Account account = named_account(workspace.store(), in);
  const std::string password = chosen_password(in);
  change_user(workspace.store(), account.username, {.password = password});
  fmt::print("User \"{}\" has a new password\n", account.username);
  if (in.has("--use-random-password")) fmt::print("Password: {}\n", password);
  return 0;
}

}  // namespace

void add_user_commands(Subcommands& commands) {
  const Parameter name = required_option("-u,--username", "The name to sign in with");
  const Parameter password = option("-p,--password", "If left out, it is asked for, or read from standard input");
  const Parameter random = flag("--use-random-password", "Make a password up, and print it");
  Parameter role = choice("-r,--role", "What the user may do", account_roles());
  role.required = true;
  commands.push_back({"users create",
                      "Add a user of the web UI and the REST API",
                      {name, role, password, random, option("-f,--firstname", "Shown in lists"),
                       option("-l,--lastname", "Shown in lists"), option("-e,--email", "Shown in lists")},
                      add_account});
  commands.push_back({"users list", "List the users", {output_option()}, list_accounts});
  commands.push_back({"users delete", "Delete a user, and end their sessions", {name}, remove_account});
  commands.push_back({"users reset-password",
                      "Set a user's password, and end their sessions",
                      {name, password, random},
                      reset_password});
}

}  // namespace etesian::cli
