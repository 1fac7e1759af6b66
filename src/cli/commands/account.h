#pragma once

#include "cli/display.h"

// How accounts and new secrets are printed, shared by the account's own commands and the admin's.
namespace otium::cli {

Columns account_columns();
Result<> show_account(const Arguments& arguments, const Json& account);

// The secret alone goes to standard output, so that a script can capture it.
Result<> show_secret(const Arguments& arguments, const Json& answer, std::string_view news,
                     const Json& secret);

inline constexpr Parameter key_name_argument =
    argument("NAME", "What the key is for", Parameter::Count::optional);
Result<> create_key_at(std::string_view path, const Arguments& arguments);

}  // namespace otium::cli
