#include "cli/sampling.h"

#include <fmt/core.h>

#include "base/text.h"
#include "cli/display.h"
#include "tables/line_splitter.h"
#include "tables/sample.h"

namespace otium::cli {
namespace {

Result<std::optional<Sampling>> read_sampling(const Arguments& arguments, std::string_view size_option) {
  const std::optional<std::int64_t> seed = parse_integer(arguments.text("--seed", "0"));
  if (!seed) return wrong_call("--seed must be a whole number");
  const std::optional<std::int64_t> size = TRY(arguments.positive_number(size_option));
  return size ? std::optional(Sampling{*size, *seed}) : std::nullopt;
}

}  // namespace

Result<std::optional<Sampling>> Sampling::of_items(const Arguments& arguments) {
  std::optional<Sampling> sampling = TRY(read_sampling(arguments, "--sample"));
  if (!sampling && arguments.has("--stratify")) return wrong_call("--stratify needs --sample");
  if (!sampling && arguments.has("--seed") && !arguments.has("--pilot"))
    return wrong_call("--seed needs --sample");
  if (sampling) sampling->stratify = arguments.text("--stratify");
  return sampling;
}

Result<std::optional<Sampling>> Sampling::of_pilot(const Arguments& arguments) {
  if (arguments.has("--pilot") && !arguments.has("--dry-run"))
    return wrong_call("--pilot is for an estimate, so add --dry-run; --sample runs a part of the items");
  return read_sampling(arguments, "--pilot");
}

Result<Spool> Sampling::draw(Spool& whole) const {
  std::optional<std::size_t> column;
  if (!stratify.empty()) column = TRY(tables::find_column(whole.report.file, stratify, "--stratify"));
  return whole.sample(size, seed, column);
}

Result<File> Sampling::draw_batch_lines(File& whole) const {
  tables::Sampler sampler(seed);
  bool has_groups = false;
  tables::LineSplitter lines(TRY(whole.source_from_start()));
  while (const auto line = TRY(lines.next())) {
    if (trim(line->text).empty()) continue;
    const Json request = parse_json(line->text).value_or(Json());
    const std::string group = stratify.empty() ? "" : as_text(request["otium"]["input"][stratify]);
    has_groups |= !trim(group).empty();
    sampler.add(request["custom_id"].text(), group);
  }
  if (!stratify.empty() && !has_groups) return tables::no_values_under(stratify);

  const std::vector<bool> chosen = std::move(sampler).choose(size);
  File sample = TRY(File::temporary());
  lines = tables::LineSplitter(TRY(whole.source_from_start()));
  std::size_t row = 0;
  while (const auto line = TRY(lines.next())) {
    if (!trim(line->text).empty() && chosen[row++]) TRY(sample.write(line->text));
    TRY(sample.write("\n"));
  }
  TRY(sample.flush());
  return sample;
}

}  // namespace otium::cli
