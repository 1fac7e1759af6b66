#include <algorithm>

#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "cli/otiumctl.h"
#include "cli/terminal.h"

namespace otium::cli {
namespace {

// A command with the words that lead to it. Each script finds the path that was typed, then offers its words.
struct CommandAtPath {
  std::string path;
  const Command* command;
};

void gather_completables(std::vector<CommandAtPath>& all, const Command& command, const std::string& path) {
  all.push_back({path, &command});
  for (const Command& inner : command.commands)
    gather_completables(all, inner, fmt::format("{} {}", path, inner.name));
}

std::vector<Parameter> options_of(const Command& command) {
  std::vector<Parameter> options = command.parameters;
  std::erase_if(options, [](const Parameter& parameter) { return parameter.is_argument(); });
  options.insert(options.end(), global_parameters().begin(), global_parameters().end());
  return options;
}

bool has_path_argument(const Command& command) {
  return std::ranges::any_of(command.parameters,
                             [](const Parameter& one) { return one.is_argument() && one.takes_path(); });
}

// Quotes text in a way that bash, zsh and fish all read alike.
std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? std::string("'\"'\"'") : std::string(1, letter);
  return word + "'";
}

std::string all_paths(const std::vector<CommandAtPath>& all, std::string_view separator) {
  std::string paths;
  for (const auto& [path, command] : all)
    paths += fmt::format("{}{}", paths.empty() ? "" : separator, shell_word(path));
  return paths;
}

std::string bash_script(const std::vector<CommandAtPath>& all) {
  std::string cases;
  for (const auto& [path, command] : all) {
    std::string commands;
    std::string options;
    for (const Command& inner : command->commands) commands += fmt::format("{} ", inner.name);
    for (const Parameter& option : options_of(*command)) options += fmt::format("{} ", option.name);
    cases += fmt::format("    {}) commands={} options={} ;;\n", shell_word(path), shell_word(commands),
                         shell_word(options));
  }
  return fmt::format(R"sh(_otiumctl() {{
  local at=otiumctl word commands options current=${{COMP_WORDS[COMP_CWORD]}}
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case "$at $word" in {}) at="$at $word" ;; esac
  done
  case $at in
{}  esac
  [[ $current == -* ]] && commands=$options
  mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$current")
}}
complete -o default -F _otiumctl otiumctl)sh",
                     all_paths(all, " | "), cases);
}

std::string zsh_script(const std::vector<CommandAtPath>& all) {
  std::string cases;
  for (const auto& [path, command] : all) {
    std::string commands;
    std::string options;
    for (const Command& inner : command->commands)
      commands += " " + shell_word(fmt::format("{}:{}", inner.name, inner.summary));
    for (const Parameter& option : options_of(*command))
      options += " " + shell_word(fmt::format("{}:{}", option.name, option.help));
    cases += fmt::format("    {}) subcommands=({} ) flags=({} ) ;;\n", shell_word(path), commands, options);
  }
  return fmt::format(R"sh(#compdef otiumctl
_otiumctl() {{
  local at=otiumctl word
  local -a subcommands flags
  for word in "${{(@)words[2,CURRENT-1]}}"; do
    case "$at $word" in {}) at="$at $word" ;; esac
  done
  case $at in
{}  esac
  if [[ $PREFIX == -* ]]; then
    _describe option flags
  elif (( $#subcommands )); then
    _describe command subcommands
  else
    _files
  fi
}}
if [[ $funcstack[1] == _otiumctl ]]; then _otiumctl; else compdef _otiumctl otiumctl; fi)sh",
                     all_paths(all, " | "), cases);
}

std::string fish_script(const std::vector<CommandAtPath>& all) {
  std::string script = fmt::format(R"sh(function __otiumctl_at
  set -l at otiumctl
  for word in (commandline -opc)
    contains -- "$at $word" {}; and set at "$at $word"
  end
  test "$at" = "$argv"
end
complete -c otiumctl -f)sh",
                                   all_paths(all, " "));
  for (const auto& [path, command] : all) {
    const std::string start = fmt::format("\ncomplete -c otiumctl -n '__otiumctl_at {}'", path);
    if (has_path_argument(*command)) script += start + " -F";
    for (const Command& inner : command->commands) {
      script += fmt::format("{} -a {} -d {}", start, inner.name, shell_word(inner.summary));
    }
    for (const Parameter& option : options_of(*command)) {
      const char* value = option.takes_path() ? " -r -F" : " -x";
      script += fmt::format("{} -l {}{} -d {}", start, option.name.substr(2), option.is_flag() ? "" : value,
                            shell_word(option.help));
    }
  }
  return script;
}

template <auto script>
Result<> print_script(const Arguments& /*arguments*/) {
  std::vector<CommandAtPath> all;
  gather_completables(all, root_command(), "otiumctl");
  print(script(all));
  return {};
}

}  // namespace

Command completion_command() {
  return {.name = "completion",
          .summary = "Print a shell's completion script",
          .commands = {
              {"bash", "In ~/.bashrc: source <(otiumctl completion bash)", {}, print_script<bash_script>},
              {"zsh",
               "In ~/.zshrc, after compinit: source <(otiumctl completion zsh)",
               {},
               print_script<zsh_script>},
              {"fish", "In config.fish: otiumctl completion fish | source", {}, print_script<fish_script>},
          }};
}

}  // namespace otium::cli
