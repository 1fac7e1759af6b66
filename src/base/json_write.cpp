#include <array>
#include <cstring>

#include "base/json.h"

namespace otium {
namespace {

// 0xC2 and 0xE2 begin U+0085 and U+2028/9.
constexpr bool may_need_escape(unsigned char byte) {
  return byte < 0x20 || byte == '"' || byte == '\\' || byte == 0xC2 || byte == 0xE2;
}

// Prompts are long and mostly plain, so look at sixteen bytes at a time.
std::size_t plain_length(std::string_view text) {
  using Block = unsigned char __attribute__((vector_size(16)));
  std::size_t length = 0;
  for (; length + sizeof(Block) <= text.size(); length += sizeof(Block)) {
    Block block;
    std::memcpy(&block, text.data() + length, sizeof block);
    const auto marks = (block < 0x20) | (block == '"') | (block == '\\') | (block == 0xC2) | (block == 0xE2);
    std::array<std::uint64_t, 2> halves{};
    std::memcpy(halves.data(), &marks, sizeof marks);
    if ((halves[0] | halves[1]) != 0) break;
  }
  while (length < text.size() && !may_need_escape(static_cast<unsigned char>(text[length]))) ++length;
  return length;
}

// Writes the first character of `text`, and gives how many bytes that was.
std::size_t append_escaped(std::string& out, std::string_view text) {
  using Escape = std::pair<std::string_view, std::string_view>;
  static constexpr std::array<Escape, 8> escapes{{{"\n", "\\n"},
                                                  {"\"", "\\\""},
                                                  {"\\", "\\\\"},
                                                  {"\t", "\\t"},
                                                  {"\r", "\\r"},
                                                  {"\xC2\x85", "\\u0085"},
                                                  {"\xE2\x80\xA8", "\\u2028"},
                                                  {"\xE2\x80\xA9", "\\u2029"}}};
  for (const auto& [raw, escaped] : escapes) {
    if (!text.starts_with(raw)) continue;
    out += escaped;
    return raw.size();
  }
  if (const auto byte = static_cast<unsigned char>(text[0]); byte < 0x20) {
    constexpr std::string_view hex = "0123456789abcdef";
    out += {'\\', 'u', '0', '0', hex[byte >> 4], hex[byte & 15]};
  } else {
    out += text[0];
  }
  return 1;
}

constexpr int compact = -1;

void write_json(std::string& out, const Json& value, int depth);

template <class Items, class WriteItem>
void write_container(std::string& out, std::string_view brackets, const Items& items, int depth,
                     WriteItem write) {
  const auto break_line = [&](int level) {
    if (depth != compact) out.append("\n").append(static_cast<std::size_t>(level) * 2, ' ');
  };
  out += brackets[0];
  for (const auto& item : items) {
    if (&item != items.data()) out += ',';
    break_line(depth + 1);
    write(item, depth == compact ? compact : depth + 1);
  }
  if (!items.empty()) break_line(depth);
  out += brackets[1];
}

void write_json(std::string& out, const Json& value, int depth) {
  switch (value.type()) {
    case Json::Type::null: out += "null"; break;
    case Json::Type::boolean: out += value.is_true() ? "true" : "false"; break;
    case Json::Type::number: out += value.digits(); break;
    case Json::Type::string: append_quoted(out, value.text()); break;
    case Json::Type::array:
      write_container(out, "[]", value.elements(), depth,
                      [&](const Json& element, int inner) { write_json(out, element, inner); });
      break;
    case Json::Type::object:
      write_container(out, "{}", value.members(), depth, [&](const Json::Member& member, int inner) {
        append_quoted(out, member.first);
        out += inner == compact ? ":" : ": ";
        write_json(out, member.second, inner);
      });
      break;
  }
}

}  // namespace

void append_quoted(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    const std::size_t plain = plain_length(text);
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (!text.empty()) text.remove_prefix(append_escaped(out, text));
  }
  out += '"';
}

void Json::dump_to(std::string& out) const { write_json(out, *this, compact); }

std::string Json::dump() const {
  std::string out;
  dump_to(out);
  return out;
}

std::string Json::pretty() const {
  std::string out;
  write_json(out, *this, 0);
  return out;
}

}  // namespace otium
