#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "cli/display.h"
#include "cli/server.h"
#include "cli/terminal.h"

namespace otium::cli {
namespace {

Result<> log_in(const Arguments& arguments) {
  SignIn sign_in = find_sign_in(arguments);
  if (!arguments.has("--key")) {
    sign_in.key = ask_secret(fmt::format("API key for {}: ", sign_in.url));
    sign_in.key_source = "standard input";
  }
  if (sign_in.key.empty()) return wrong_call("give the API key on standard input, or with --key");
  const Json account = TRY(Server(sign_in).get("/account"));
  TRY(save_sign_in(sign_in));
  print(fmt::format("signed in to {} as {}; the key is in {}", sign_in.url, account["name"].text(),
                    sign_in_path()));
  return {};
}

Result<> show_sign_in(const Arguments& arguments) {
  const SignIn sign_in = find_sign_in(arguments);
  Json account = TRY(Server(sign_in).get("/account"));
  return show_fields(
      arguments, account.set("url", sign_in.url).set("key_source", sign_in.key_source),
      {{"server", "url"}, {"account", "name"}, {"id", "id"}, {"admin", "admin"}, {"key from", "key_source"}});
}

Result<> log_out(const Arguments& /*arguments*/) {
  const std::optional<SignIn> saved = saved_sign_in();
  TRY(remove_file(sign_in_path()));
  print(saved ? "signed out of " + saved->url : "no sign-in was saved");
  return {};
}

}  // namespace

Command auth_commands() {
  return {.name = "auth",
          .summary = "Sign in to a server",
          .commands = {
              {"login",
               "Check an API key and save it",
               {},
               log_in,
               "The key is asked for, or read from standard input:\n"
               "  otiumctl auth login --hostname http://127.0.0.1:8420 < otium-data/admin.key\n"
               "In CI, set OTIUM_API_URL and OTIUM_TOKEN instead."},
              {"status", "Show the server and the account in use", {json_flag}, show_sign_in},
              {"logout", "Forget the saved key", {}, log_out},
          }};
}

}  // namespace otium::cli
