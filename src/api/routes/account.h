#pragma once

#include "api/request.h"
#include "api/response.h"
#include "service/admin/accounts.h"

// What an account's own routes and the admin's routes both give.
namespace otium::api {

Json describe_account(const store::AccountRecord& account, const PublicIds& ids);

Result<Response> list_keys_of(const Request& request, Id account);
Result<Response> create_key_of(const Request& request, Id account);
Result<Response> revoke_key_of(const Request& request, Id account, Id key);

}  // namespace otium::api
