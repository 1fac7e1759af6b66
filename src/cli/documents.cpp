#include "cli/documents.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include <fmt/core.h>

#include "base/files.h"
#include "base/yaml.h"
#include "cli/display.h"
#include "cli/file.h"
#include "cli/terminal.h"
#include "compiler/asset_bundle.h"
#include "config/config.h"

namespace otium::cli {
namespace {

bool has_document_extension(const std::string& path) {
  constexpr std::array extensions{".yaml", ".yml", ".json"};
  return std::ranges::contains(extensions, extension_of(path));
}

// Assets and configuration live beside workflows. A YAML file that cannot be read may be a workflow, and must
// not be passed over in silence.
bool may_be_workflow(const Document& document) {
  const std::optional<yaml::Node> root = yaml::parse(document.text).root;
  if (!root) return extension_of(document.path) != ".json" && document.text.contains("nodes");
  const yaml::Node* name = root->find("name");
  const auto is_structured = [](const yaml::Entry& entry) {
    return std::ranges::any_of(entry.value.entries,
                               [](const yaml::Entry& inner) { return !inner.value.is_scalar(); });
  };
  return root->find("nodes") != nullptr ||
         (name != nullptr && std::ranges::any_of(root->entries, is_structured));
}

Result<std::vector<std::string>> files_under(const std::string& folder, DocumentKind kind) {
  std::vector<std::string> paths;
  std::error_code problem;
  for (std::filesystem::recursive_directory_iterator entry(folder, problem), end; !problem && entry != end;
       entry.increment(problem)) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || name == "node_modules") {
      entry.disable_recursion_pending();
    } else if (has_document_extension(name) &&
               tested_stem(name).empty() == (kind == DocumentKind::workflow)) {
      paths.push_back(entry->path().lexically_normal());
    }
  }
  if (problem)
    return fail(Fault::invalid, "file_error", fmt::format("cannot read {}: {}", folder, problem.message()));
  std::ranges::sort(paths);
  return paths;
}

void print_finding(const compiler::Finding& finding, const Document& document) {
  std::string text = compiler::format_finding(finding, document.path, document.text);
  if (!text.ends_with('\n')) text += '\n';
  const std::size_t excerpt_start = text.find('\n');
  const bool is_error = finding.severity == compiler::Severity::error;
  put(Stream::err, text.substr(0, excerpt_start), is_error ? Colour::red : Colour::yellow);
  put(Stream::err, text.substr(excerpt_start));
}

}  // namespace

Result<Document> read_document(const std::string& path) {
  std::string text = TRY(read_file(path, yaml::Limits{}.max_bytes));
  return Document{path, std::move(text)};
}

Result<expr::Assets> read_assets(const std::string& path) {
  // The limit is on the compact form, which a file with indentation and comments may well exceed.
  constexpr std::size_t max_bytes = 4 * compiler::max_bundle_bytes;
  const std::string text = TRY(read_file(path, max_bytes));
  if (text.size() > max_bytes) {
    return fail(Fault::too_large, "bundle_too_large",
                fmt::format("{} is far over a bundle's limit of 8 MiB", path));
  }
  std::vector<std::string> warnings;
  Result<expr::Assets> assets = compiler::parse_assets(text, &warnings);
  for (const std::string& warning : warnings) warn(fmt::format("{}: {}", path, warning));
  if (!assets) assets.error().message.insert(0, path + ": ");
  return assets;
}

Result<std::vector<Document>> find_documents(const std::vector<std::string>& paths, DocumentKind kind) {
  std::vector<Document> documents;
  for (const std::string& path : paths) {
    if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) {
      // A pattern such as *.yaml also matches test files, which are not workflows.
      if (kind == DocumentKind::tests || tested_stem(path).empty())
        documents.push_back(TRY(read_document(path)));
      continue;
    }
    for (const std::string& found : TRY(files_under(path, kind))) {
      Document document = TRY(read_document(found));
      if (kind == DocumentKind::tests || may_be_workflow(document)) documents.push_back(std::move(document));
    }
  }
  if (!documents.empty()) return documents;
  return fail(Fault::not_found, "no_documents",
              fmt::format("found no {} in {}", kind == DocumentKind::tests ? "*.test.yaml file" : "workflow",
                          as_words(Json::Array(paths.begin(), paths.end()))));
}

std::string tested_stem(const std::string& path) {
  if (!has_document_extension(path)) return {};
  const std::string stem = path.substr(0, path.rfind('.'));
  return extension_of(stem) == ".test" ? stem.substr(0, stem.rfind('.')) : "";
}

Result<plan::Catalog> catalog_for(const Arguments& arguments) {
  if (!arguments.has("--config")) return plan::example_catalog();
  return TRY(config::load(arguments.text("--config"), /*with_secrets=*/false)).catalog;
}

void print_findings(const Json& diagnostics, const Document& document) {
  for (const Json& one : diagnostics.elements()) {
    print_finding(
        {.severity = one["severity"].text() == "error" ? compiler::Severity::error : compiler::Severity::warn,
         .code = as_text(one["code"]),
         .message = as_text(one["message"]),
         .line = static_cast<int>(count_in(one["line"])),
         .column = static_cast<int>(count_in(one["column"]))},
        document);
  }
}

Result<std::shared_ptr<const plan::Plan>> compile_and_report(const Document& document,
                                                             const plan::Catalog& catalog) {
  const compiler::Compilation compilation = compiler::compile(document.text, &catalog);
  for (const compiler::Finding& finding : compilation.findings) print_finding(finding, document);
  if (!compilation.plan) return already_reported();
  return compilation.plan;
}

}  // namespace otium::cli
