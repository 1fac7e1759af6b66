#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/command.h"
#include "compiler/compiler.h"
#include "expr/assets.h"

// The files that authors write: workflows, their tests and their assets.
namespace otium::cli {

struct Document {
  std::string path;
  std::string text;
};

enum class DocumentKind : std::uint8_t { workflow, tests };

Result<Document> read_document(const std::string& path);
Result<expr::Assets> read_assets(const std::string& path);

// Reads each path that is a file, and every document of the kind under each that is a folder. Finding none is
// an error.
Result<std::vector<Document>> find_documents(const std::vector<std::string>& paths, DocumentKind kind);

// "flows/triage" for "flows/triage.test.yaml"; empty for a file that is no test file.
std::string tested_stem(const std::string& path);

inline constexpr Parameter catalog_option =
    option("--config", "FILE", "Take products and prices from this server configuration");
Result<plan::Catalog> catalog_for(const Arguments& arguments);

// Prints each finding on standard error, with its source line and a caret.
void print_findings(const Json& diagnostics, const Document& document);

// Prints the findings, and fails if one is an error.
Result<std::shared_ptr<const plan::Plan>> compile_and_report(const Document& document,
                                                             const plan::Catalog& catalog);

}  // namespace otium::cli
