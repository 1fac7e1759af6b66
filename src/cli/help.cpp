#include "cli/help.h"

#include <algorithm>

#include <fmt/core.h>

#include "cli/terminal.h"

namespace otium::cli {
namespace {

using HelpEntries = std::vector<std::pair<std::string, std::string_view>>;

std::string spelling_of(const Parameter& parameter) {
  if (parameter.is_argument()) return fmt::format("{}{}", parameter.name, parameter.repeats() ? "..." : "");
  return fmt::format("{}{}{}", parameter.name, parameter.is_flag() ? "" : " ", parameter.value);
}

HelpEntries entries_for(std::span<const Parameter> parameters, bool arguments) {
  HelpEntries entries;
  for (const Parameter& parameter : parameters) {
    if (parameter.is_argument() != arguments) continue;
    const std::string letter = parameter.letter != 0 ? fmt::format("-{}, ", parameter.letter) : "";
    entries.emplace_back(letter + spelling_of(parameter), parameter.help);
  }
  return entries;
}

void print_section(std::string_view title, const HelpEntries& entries) {
  if (entries.empty()) return;
  put(Stream::out, fmt::format("\n{}\n", title), Colour::bold);
  std::size_t width = 0;
  for (const auto& [name, help] : entries) width = std::max(width, name.size());
  for (const auto& [name, help] : entries) print(fmt::format("  {:{}}  {}", name, width, help));
}

}  // namespace

std::string usage_of(const Command& command, std::string_view path) {
  std::string usage(path);
  if (!command.commands.empty()) usage += " COMMAND";
  for (const Parameter& parameter : command.parameters) {
    if (parameter.is_required()) {
      usage += " " + spelling_of(parameter);
    } else if (parameter.is_argument()) {
      usage += fmt::format(" [{}]", spelling_of(parameter));
    }
  }
  return usage + " [options]";
}

void print_help(const Command& command, std::string_view path) {
  print(fmt::format("{}.", command.summary));
  put(Stream::out, "\nUSAGE\n", Colour::bold);
  print("  " + usage_of(command, path));
  HelpEntries commands;
  for (const Command& inner : command.commands) commands.emplace_back(inner.name, inner.summary);
  print_section("COMMANDS", commands);
  print_section("ARGUMENTS", entries_for(command.parameters, true));
  print_section("OPTIONS", entries_for(command.parameters, false));
  print_section("FOR EVERY COMMAND", entries_for(global_parameters(), false));
  if (!command.details.empty()) print(fmt::format("\n{}", command.details));
}

}  // namespace otium::cli
