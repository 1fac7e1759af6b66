#include <fmt/core.h>

#include "cli/commands/account.h"
#include "cli/commands/commands.h"
#include "cli/run_set_report.h"
#include "cli/server.h"

namespace otium::cli {
namespace {

std::string account_route(const Arguments& arguments) {
  return route("/admin/accounts/{}", arguments.text("ID"));
}

Result<Json> dollars_in(const Arguments& arguments, std::string_view name) {
  return TRY(arguments.dollars(name)).value().to_json();
}

Result<Json> with_bounds(Json body, const Arguments& arguments) {
  for (const auto& [name, field] :
       {std::pair("--balance", "balance_usd"), {"--monthly-limit", "monthly_limit_usd"}}) {
    if (!arguments.has(name)) continue;
    body.set(field, arguments.text(name) == "unlimited" ? Json() : TRY(dollars_in(arguments, name)));
  }
  return body;
}

Result<> list_all_accounts(const Arguments& arguments) {
  return show_table(arguments, TRY(Server(arguments).list("/admin/accounts", arguments)), "data",
                    account_columns());
}

Result<> get_any_account(const Arguments& arguments) {
  return show_account(arguments, TRY(Server(arguments).get(account_route(arguments))));
}

Result<> create_account(const Arguments& arguments) {
  const Json body = TRY(with_bounds(Json::object({{"name", arguments.text("NAME")}}), arguments));
  const Json answer = TRY(Server(arguments).post("/admin/accounts", body));
  return show_secret(arguments, answer,
                     fmt::format("created {} and its first API key", answer["account"]["id"].text()),
                     answer["key"]);
}

Result<> update_account(const Arguments& arguments) {
  Json body = TRY(with_bounds(Json::object(), arguments));
  if (arguments.has("--name")) body.set("name", arguments.text("--name"));
  if (body.members().empty()) return wrong_call("say what to change");
  return show_account(arguments, TRY(Server(arguments).patch(account_route(arguments), body)));
}

Result<> credit_account(const Arguments& arguments) {
  const Json amount = TRY(dollars_in(arguments, "DOLLARS"));
  const Json body = Json::object({{"amount_usd", amount}});
  return show_account(arguments, TRY(Server(arguments).post(account_route(arguments) + "/credit", body)));
}

Result<> create_key_for_account(const Arguments& arguments) {
  return create_key_at(account_route(arguments) + "/api-keys", arguments);
}

std::string describe_pool_holds(const Json& pool) {
  Json::Array holds;
  for (const Json& hold : pool["holds"].elements()) holds.emplace_back(read_hold(hold).text());
  return as_words(holds);
}

Result<> list_pools(const Arguments& arguments) {
  return show_table(arguments, TRY(Server(arguments).get("/admin/pools")), "data",
                    {{"NAME", "name"},
                     {"KIND", "kind"},
                     {"DRIVER", "driver"},
                     {"STATE", "state"},
                     {"PRICE AN HOUR", "price", as_dollars},
                     {"QUEUED", "queued"},
                     {"IN FLIGHT", "in_flight"},
                     {"HOLDS", "", describe_pool_holds}});
}

Result<> start_pool(const Arguments& arguments) {
  const Json answer = TRY(Server(arguments).post(route("/admin/pools/{}/start", arguments.text("NAME"))));
  return show_line(arguments, answer, "starting " + arguments.text("NAME"));
}

Command admin_account_commands() {
  constexpr Parameter id = argument("ID", "The account's id");
  constexpr Parameter balance = option("--balance", "DOLLARS", "What it may spend in all, or `unlimited`");
  constexpr Parameter limit =
      option("--monthly-limit", "DOLLARS", "What it may spend in a month, or `unlimited`");
  return {.name = "accounts",
          .summary = "Create accounts and give them credit",
          .commands = {
              {"list", "List the accounts", {limit_option, json_flag}, list_all_accounts},
              {"get", "Show an account", {id, json_flag}, get_any_account},
              {"create",
               "Create an account and print its first key, once",
               {argument("NAME", "The account's name"), balance, limit, json_flag},
               create_account},
              {"update",
               "Change an account",
               {id, option("--name", "NAME", "A new name"), balance, limit, json_flag},
               update_account},
              {"credit",
               "Add to a balance, which starts runs held for it",
               {id, argument("DOLLARS", "How much"), json_flag},
               credit_account},
              {"create-key",
               "Create a key for an account and print it, once",
               {id, key_name_argument, json_flag},
               create_key_for_account},
          }};
}

Command admin_pool_commands() {
  return {
      .name = "pools",
      .summary = "Look at the model servers' pools",
      .parameters = {json_flag},
      .run = list_pools,
      .commands = {
          {"list", "Show each pool's state, price, queue and holds (the default)", {json_flag}, list_pools},
          {"start",
           "Start a pool now, whatever holds it",
           {argument("NAME", "The pool"), json_flag},
           start_pool},
      }};
}

}  // namespace

Command admin_commands() {
  return {.name = "admin",
          .summary = "Manage accounts and pools, with the admin key",
          .commands = {admin_account_commands(), admin_pool_commands()}};
}

}  // namespace otium::cli
