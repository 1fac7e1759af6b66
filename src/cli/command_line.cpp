#include "cli/command_line.h"

#include <algorithm>

#include <fmt/core.h>
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/text.h"

namespace otium::cli {
namespace {

std::vector<Parameter> parameters_of(const Command& command) {
  std::vector<Parameter> parameters = command.parameters;
  parameters.insert(parameters.end(), global_parameters().begin(), global_parameters().end());
  return parameters;
}

CLI::Option* declare(CLI::App& parser, const Parameter& parameter) {
  const std::string names = parameter.letter != 0 ? fmt::format("-{},{}", parameter.letter, parameter.name)
                                                  : std::string(parameter.name);
  if (parameter.is_flag()) return parser.add_flag(names)->disable_flag_override();
  CLI::Option* option = parser.add_option(names);
  if (parameter.repeats()) option->take_all();
  if (parameter.repeats() && parameter.is_argument()) option->expected(1, -1)->allow_extra_args();
  return option;
}

Failure refuse_stray_word(const Command& command, const std::string& word) {
  const bool is_option = word.starts_with('-');
  if (!is_option && command.commands.empty())
    return wrong_call(fmt::format("unexpected argument \"{}\"", word));
  const std::vector<Parameter> parameters = parameters_of(command);
  std::vector<std::string> known;
  known.reserve(command.commands.size() + parameters.size());
  for (const Command& inner : command.commands) known.emplace_back(inner.name);
  for (const Parameter& parameter : parameters) known.emplace_back(parameter.name);
  const std::string name = word.substr(0, word.find('='));
  const std::optional<std::string> close = near_miss(name, known);
  return wrong_call(fmt::format("unknown {} \"{}\"{}", is_option ? "option" : "command", name,
                                close ? fmt::format("; did you mean \"{}\"?", *close) : ""));
}

}  // namespace

Invocation find_command(const Command& root, std::vector<std::string> words) {
  Invocation invocation{&root, std::string(root.name), std::move(words)};
  if (!invocation.words.empty() && invocation.words.front() == "help") invocation.words.front() = "--help";
  for (auto word = invocation.words.begin(); word != invocation.words.end();) {
    if (word->starts_with('-')) {
      const auto global = std::ranges::find(global_parameters(), *word, &Parameter::name);
      const bool takes_next = global != global_parameters().end() && !global->is_flag();
      std::ranges::advance(word, takes_next ? 2 : 1, invocation.words.end());
      continue;
    }
    const auto inner = std::ranges::find(invocation.command->commands, *word, &Command::name);
    if (inner == invocation.command->commands.end()) break;
    invocation.command = &*inner;
    invocation.path += " " + *word;
    word = invocation.words.erase(word);
  }
  return invocation;
}

Result<Arguments> parse_arguments(const Invocation& invocation) {
  CLI::App parser;
  parser.set_help_flag();
  parser.allow_extras();
  const std::vector<Parameter> parameters = parameters_of(*invocation.command);
  Arguments arguments;
  try {
    std::vector<const CLI::Option*> options;
    options.reserve(parameters.size());
    for (const Parameter& parameter : parameters) options.push_back(declare(parser, parameter));
    parser.parse(std::vector(invocation.words.rbegin(), invocation.words.rend()));
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (options[i]->count() > 0) arguments.values.emplace(parameters[i].name, options[i]->results());
    }
  } catch (const CLI::ParseError& error) {
    return wrong_call(error.what());
  }
  if (arguments.has("--help")) return arguments;

  for (const std::string& word : parser.remaining()) {
    if (word != "--") return refuse_stray_word(*invocation.command, word);
  }
  for (const Parameter& parameter : parameters) {
    if (parameter.is_required() && !arguments.has(parameter.name)) {
      return wrong_call(fmt::format("{} is missing: {}", parameter.name, parameter.help));
    }
    if (!parameter.is_flag() && !parameter.repeats() && arguments.all(parameter.name).size() > 1) {
      return wrong_call(fmt::format("{} is given twice", parameter.name));
    }
  }
  return arguments;
}

}  // namespace otium::cli
