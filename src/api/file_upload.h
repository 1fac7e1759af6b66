#pragma once

#include <memory>

#include "api/router.h"
#include "store/tables/files.h"

namespace otium::api {

// Reads the form of POST /v1/files, whose fields may come before or after the file.
Result<std::unique_ptr<Upload>> begin_file_upload(const Request& request);

Json describe_file(const store::FileRecord& file, const PublicIds& ids);  // OpenAI's file object

}  // namespace otium::api
