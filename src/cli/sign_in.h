#pragma once

#include <optional>
#include <string>

#include "cli/command.h"

namespace otium::cli {

// Which server to talk to, and as whom.
struct SignIn {
  std::string url;  // without /v1 or a trailing slash
  std::string key;
  std::string key_source;  // "--key", a variable's name or a file's path
};

// Takes each part from the options, else the environment, else the saved sign-in. A saved key is used only
// with the server that it was saved for.
SignIn find_sign_in(const Arguments& arguments);

std::string sign_in_path();
std::optional<SignIn> saved_sign_in();
Result<> save_sign_in(const SignIn& sign_in);

}  // namespace otium::cli
