#include "cli/sign_in.h"

#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>

#include "base/text.h"
#include "cli/file.h"

namespace otium::cli {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::string(trim(value)) : "";
}

std::string base_url(std::string url) {
  while (url.ends_with('/')) url.pop_back();
  if (url.ends_with("/v1")) url.resize(url.size() - 3);
  return !url.contains("://") ? "http://" + url : url;
}

}  // namespace

SignIn find_sign_in(const Arguments& arguments) {
  const std::optional<SignIn> saved = saved_sign_in();
  std::string url = arguments.text("--hostname", variable("OTIUM_API_URL"));
  if (url.empty()) url = saved ? saved->url : "127.0.0.1:8420";
  url = base_url(url);

  if (arguments.has("--key")) return {url, std::string(trim(arguments.text("--key"))), "--key"};
  for (const char* name : {"OTIUM_TOKEN", "OTIUM_API_KEY"}) {
    if (!variable(name).empty()) return {url, variable(name), name};
  }
  return saved && saved->url == url ? *saved : SignIn{.url = url};
}

std::string sign_in_path() {
  const std::string folder = variable("XDG_CONFIG_HOME");
  return (folder.empty() ? variable("HOME") + "/.config" : folder) + "/otium/sign-in.json";
}

std::optional<SignIn> saved_sign_in() {
  const Json saved = parse_json(read_file(sign_in_path(), 1 << 16).value_or("")).value_or(Json());
  if (!saved["url"].is_string()) return std::nullopt;
  return SignIn{std::string(saved["url"].text()), std::string(saved["key"].text()), sign_in_path()};
}

Result<> save_sign_in(const SignIn& sign_in) {
  TRY(remove_file(sign_in_path()));  // an old file would keep its permissions
  umask(S_IRWXG | S_IRWXO);
  TRY(create_folder(std::filesystem::path(sign_in_path()).parent_path()));
  return write_file(sign_in_path(), Json::object({{"url", sign_in.url}, {"key", sign_in.key}}).dump() + "\n");
}

}  // namespace otium::cli
