#include "plan/lists/split.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/result.h"

namespace otium::plan {
namespace {

constexpr std::string_view white_space = " \t\r\n\f";

bool is_white(char byte) { return white_space.contains(byte); }

// Each of these says whether a cut may fall before `text[at]`, which is not the first byte. Whatever one of
// them accepts, the next does too.

std::string_view white_space_before(std::string_view text, std::size_t at) {
  if (is_white(text[at])) return {};
  const std::size_t start = text.find_last_not_of(white_space, at - 1) + 1;
  return text.substr(start, at - start);
}

bool starts_paragraph(std::string_view text, std::size_t at) {
  const std::string_view gap = white_space_before(text, at);
  return std::ranges::count(gap, '\n') > 1 || gap.contains('\f');
}

bool starts_sentence(std::string_view text, std::size_t at) {
  if (is_white(text[at])) return false;
  const std::size_t gap = white_space_before(text, at).size();
  std::string_view before = text.substr(0, at - gap);
  const auto ends_with = [&](std::string_view mark) { return before.ends_with(mark); };
  if (std::ranges::any_of(std::array{"。", "！", "？", "।"}, ends_with)) return true;
  if (gap == 0) return false;
  constexpr auto closers = std::to_array<std::string_view>({"\"", "'", ")", "”", "’", "»"});
  if (const auto* closer = std::ranges::find_if(closers, ends_with); closer != closers.end())
    before.remove_suffix(closer->size());
  return std::ranges::any_of(std::array{".", "!", "?", "…", "؟"}, ends_with) || starts_paragraph(text, at);
}

bool starts_line(std::string_view text, std::size_t at) {
  return text[at - 1] == '\n' || starts_sentence(text, at);
}

bool starts_word(std::string_view text, std::size_t at) {
  return (is_white(text[at - 1]) && text[at] != '\n') || starts_line(text, at);
}

bool starts_character(std::string_view text, std::size_t at) {
  return (static_cast<unsigned char>(text[at]) & 0xC0U) != 0x80U;
}

using IsCut = bool (*)(std::string_view text, std::size_t at);

// These two look from `first` to `last`, both included. The end of the text is a cut of every kind.
std::optional<std::size_t> find_first_cut(std::string_view text, std::size_t first, std::size_t last,
                                          IsCut is_cut) {
  for (std::size_t at = first; at <= last; ++at) {
    if (at == text.size() || is_cut(text, at)) return at;
  }
  return std::nullopt;
}

std::optional<std::size_t> find_last_cut(std::string_view text, std::size_t first, std::size_t last,
                                         IsCut is_cut) {
  for (std::size_t at = last; at >= first; --at) {
    if (is_cut(text, at)) return at;
  }
  return std::nullopt;
}

// Where a piece ends that has new text from `done` on, and must end by `limit`. A cut that would leave it
// half empty is taken only if that keeps the next paragraph or sentence whole.
std::size_t find_end(std::string_view text, std::size_t done, std::size_t limit, PieceSize size) {
  if (limit >= text.size()) return text.size();
  for (const IsCut is_cut : {starts_paragraph, starts_sentence, starts_line, starts_word}) {
    const std::optional<std::size_t> cut = find_last_cut(text, done + 1, limit, is_cut);
    if (!cut) continue;
    const bool is_late = limit - *cut <= size.bytes / 2;
    if (is_late || find_first_cut(text, *cut + 1, *cut + size.bytes - size.overlap, is_cut)) return *cut;
  }
  return find_last_cut(text, done + 1, limit, starts_character).value_or(limit);
}

// Where the piece after the one from `start` to `end` begins.
std::size_t find_start(std::string_view text, std::size_t start, std::size_t end, PieceSize size) {
  if (size.overlap == 0) return end;
  const std::size_t earliest = end - std::min(size.overlap, end - start - 1);
  if (const auto word = find_first_cut(text, earliest, end - 1, starts_word)) return *word;
  return find_first_cut(text, earliest, end, starts_character).value_or(end);
}

}  // namespace

std::vector<std::string_view> split_text(std::string_view text, PieceSize size) {
  ensure(size.bytes >= size.overlap + 4, "a piece has room for a new character");
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0, done = 0; done < text.size();) {
    done = find_end(text, done, start + size.bytes, size);
    pieces.push_back(text.substr(start, done - start));
    start = find_start(text, start, done, size);
  }
  return pieces;
}

}  // namespace otium::plan
