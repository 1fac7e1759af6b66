#include "cli/commands/account.h"

#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "cli/display.h"
#include "cli/server.h"
#include "cli/terminal.h"

namespace otium::cli {
namespace {

std::string as_bound(const Json& amount) { return amount.is_null() ? "unlimited" : as_dollars(amount); }

Result<> get_account(const Arguments& arguments) {
  return show_account(arguments, TRY(Server(arguments).get("/account")));
}

Result<> list_ledger(const Arguments& arguments) {
  return show_table(arguments, TRY(Server(arguments).list("/account/ledger", arguments)), "data",
                    {{"TIME", "created_at", as_time},
                     {"KIND", "kind"},
                     {"AMOUNT", "amount_usd", as_dollars},
                     {"RUN SET", "run_set_id"},
                     {"STEP", "node_key"},
                     {"PRODUCT", "product"},
                     {"ATTEMPTS", "attempts"}});
}

Result<> list_spending(const Arguments& arguments) {
  const Json answer =
      TRY(Server(arguments).get(route("/account/spending?days={}", arguments.text("--days", "30"))));
  return show_table(arguments, answer, "days",
                    {{"DAY", "day"}, {"PRODUCT", "product"}, {"SPENT", "amount_usd", as_dollars}});
}

Result<> list_api_keys(const Arguments& arguments) {
  return show_table(arguments, TRY(Server(arguments).list("/api-keys", arguments)), "data",
                    {{"ID", "id"},
                     {"NAME", "name"},
                     {"KEY", "hint"},
                     {"CREATED", "created_at", as_time},
                     {"REVOKED", "revoked_at", as_time}});
}

Result<> create_api_key(const Arguments& arguments) { return create_key_at("/api-keys", arguments); }

Result<> revoke_api_key(const Arguments& arguments) {
  const Json answer = TRY(Server(arguments).remove(route("/api-keys/{}", arguments.text("ID"))));
  return show_line(arguments, answer, "revoked " + arguments.text("ID"));
}

}  // namespace

Columns account_columns() {
  return {{"ID", "id"},
          {"NAME", "name"},
          {"BALANCE", "balance_usd", as_bound},
          {"RESERVED", "reserved_usd", as_dollars},
          {"MONTHLY LIMIT", "monthly_limit_usd", as_bound},
          {"SPENT THIS MONTH", "spent_this_month_usd", as_dollars}};
}

Result<> show_account(const Arguments& arguments, const Json& account) {
  return show_fields(arguments, account, account_columns());
}

Result<> show_secret(const Arguments& arguments, const Json& answer, std::string_view news,
                     const Json& secret) {
  if (!arguments.has("--json")) note(fmt::format("{}. Keep this secret, which is shown only once:", news));
  return show_line(arguments, answer, secret.text());
}

Result<> create_key_at(std::string_view path, const Arguments& arguments) {
  const Json key = TRY(Server(arguments).post(path, Json::object({{"name", arguments.text("NAME")}})));
  return show_secret(arguments, key, "created " + as_text(key["id"]), key["secret"]);
}

Command account_commands() {
  return {.name = "account",
          .summary = "Show your balance and what was spent",
          .parameters = {json_flag},
          .run = get_account,
          .commands = {
              {"get", "Show the balance and the month's limit (the default)", {json_flag}, get_account},
              {"ledger", "List charges and credits, newest first", {limit_option, json_flag}, list_ledger},
              {"spending",
               "Show the spending of each day, by product",
               {option("--days", "N", "How far back (default: 30)"), json_flag},
               list_spending},
          }};
}

Command api_key_commands() {
  return {
      .name = "api-keys",
      .summary = "Create and revoke your account's keys",
      .commands = {
          {"list", "List the keys", {limit_option, json_flag}, list_api_keys},
          {"create", "Create a key and print it, once", {key_name_argument, json_flag}, create_api_key},
          {"revoke", "Stop a key from working", {argument("ID", "The key's id"), json_flag}, revoke_api_key},
      }};
}

}  // namespace otium::cli
