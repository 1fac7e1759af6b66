#include "cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <iostream>

#include <fmt/core.h>

#include "base/text.h"

namespace otium::cli {
namespace {

std::FILE* file_of(Stream stream) { return stream == Stream::out ? stdout : stderr; }

void put_raw(Stream stream, std::string_view bytes) {
  // Keeps the order of the two streams where they share a destination.
  if (stream == Stream::err) std::fflush(stdout);
  if (!bytes.empty()) std::fwrite(bytes.data(), bytes.size(), 1, file_of(stream));
}

}  // namespace

bool is_terminal(Stream stream) {
  const char* kind = std::getenv("TERM");
  return isatty(fileno(file_of(stream))) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::size_t terminal_width(Stream stream) {
  winsize size{};
  return ioctl(fileno(file_of(stream)), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string printable(std::string_view text) {
  const std::string valid = find_invalid_utf8(text) ? excerpt(text, 3 * text.size()) : std::string(text);
  std::string shown;
  shown.reserve(valid.size());
  for (std::size_t i = 0; i < valid.size(); ++i) {
    const auto byte = static_cast<unsigned char>(valid[i]);
    const auto following = static_cast<unsigned char>(valid[i + 1]);
    if (byte == '\r' && following == '\n') continue;
    if (byte == 0xC2 && following < 0xA0) {
      shown += fmt::format("\\u{:04x}", following);
      ++i;
    } else if ((byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7F) {
      shown += fmt::format("\\u{:04x}", byte);
    } else {
      shown += valid[i];
    }
  }
  return shown;
}

void put(Stream stream, std::string_view text, Colour colour) {
  constexpr std::array codes{0, 1, 2, 31, 32, 33};
  const char* no_colour = std::getenv("NO_COLOR");
  if (colour == Colour::plain || (no_colour != nullptr && *no_colour != '\0') || !is_terminal(stream)) {
    put_raw(stream, printable(text));
  } else {
    put_raw(stream,
            fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(colour)), printable(text)));
  }
}

void print(std::string_view line) { put(Stream::out, fmt::format("{}\n", line)); }

void print_document(std::string_view text) {
  put_raw(Stream::out, isatty(STDOUT_FILENO) != 0 ? printable(text) : text);
}

void note(std::string_view line) { put(Stream::err, fmt::format("{}\n", line)); }

void warn(std::string_view line) {
  put(Stream::err, "warning: ", Colour::yellow);
  note(line);
}

void erase_lines(std::size_t count) {
  if (count > 0) put_raw(Stream::err, fmt::format("\r\x1b[{}A\x1b[J", count));
}

bool can_ask() { return isatty(STDIN_FILENO) != 0; }

std::string ask(std::string_view question) {
  if (can_ask()) put(Stream::err, question, Colour::bold);
  std::string answer;
  std::getline(std::cin, answer);
  return std::string(trim(answer));
}

std::string ask_secret(std::string_view question) {
  if (!can_ask()) return ask(question);
  const char* secret = getpass(std::string(question).c_str());
  return secret != nullptr ? std::string(trim(secret)) : "";
}

}  // namespace otium::cli
