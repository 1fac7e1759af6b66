#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "cli/command.h"
#include "cli/file.h"

namespace otium::cli {

inline constexpr std::array sampling_options{
    option("--sample", "N", "Take N items at random, the same ones each time; a larger N contains them"),
    option("--stratify", "COLUMN", "Spread the sample evenly over this column's values"),
    option("--seed", "N", "Draw another sample (default: 0)"),
    option("--pilot", "N", "With --dry-run: first run a sample of N, and estimate from its answers")};

// How some of a file's items are chosen.
struct Sampling {
  std::int64_t size = 0;
  std::int64_t seed = 0;
  std::string stratify;  // a column, or empty

  // These give nullopt without --sample, and without --pilot. A pilot is never stratified, since it must look
  // like the whole.
  static Result<std::optional<Sampling>> of_items(const Arguments& arguments);
  static Result<std::optional<Sampling>> of_pilot(const Arguments& arguments);

  Result<Spool> draw(Spool& whole) const;

  // The same for batch lines as a user wrote them, by a property of `otium.input`. A blank line stands for
  // each that is left out, so that the others keep their numbers.
  Result<File> draw_batch_lines(File& whole) const;
};

}  // namespace otium::cli
