#pragma once

#include <array>
#include <string_view>

#include "base/time.h"

// What goes on failing after the storm, while all else is answered.
namespace otium::simulation {

// A call that quotes `word` always gets this reply, from a model server or a tool.
struct Ailment {
  std::string_view word;
  int status = 0;
  Duration retry_after{};
};

inline constexpr auto ailments = std::to_array<Ailment>(
    {{"poison", 500}, {"flagged", 403}, {"unheard-of", 404}, {"heavy", 503}, {"greedy", 429, 20s}});

inline constexpr std::string_view dead_pool_url = "http://127.0.0.1:3/v1";

}  // namespace otium::simulation
