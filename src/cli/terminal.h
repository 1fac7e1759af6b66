#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// Everything that otiumctl prints passes through here, so that control characters in users' text and models'
// answers never reach a terminal.
namespace otium::cli {

enum class Stream : std::uint8_t { out, err };
enum class Colour : std::uint8_t { plain, bold, dim, red, green, yellow };

bool is_terminal(Stream stream);
std::size_t terminal_width(Stream stream);

// Control characters but for line feed and tab become escapes such as \u001b, so JSON stays the same JSON.
std::string printable(std::string_view text);

// Colour is for terminals, unless NO_COLOR is set.
void put(Stream stream, std::string_view text, Colour colour = Colour::plain);

void print(std::string_view line);           // data, on standard output
void print_document(std::string_view text);  // byte for byte, unless a terminal is reading
void note(std::string_view line);            // progress and remarks, on standard error
void warn(std::string_view line);

// Takes the last `count` lines off the terminal of standard error.
void erase_lines(std::size_t count);

// Asks on standard error and reads a line of standard input. Only a terminal is shown the question.
bool can_ask();
std::string ask(std::string_view question);
std::string ask_secret(std::string_view question);

}  // namespace otium::cli
