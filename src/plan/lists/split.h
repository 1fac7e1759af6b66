#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace otium::plan {

struct PieceSize {
  std::size_t bytes = 0;    // the most in a piece, its overlap included
  std::size_t overlap = 0;  // the most that a piece repeats of the one before
};

// Cuts UTF-8 into pieces: between paragraphs where it can, else between sentences, lines or words, and never
// inside a character. Without overlap the pieces join to the text. An empty text has none.
// Requires that `bytes` exceeds `overlap` by at least 4, the longest character.
std::vector<std::string_view> split_text(std::string_view text, PieceSize size);

}  // namespace otium::plan
