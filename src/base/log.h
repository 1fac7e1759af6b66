#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "base/json.h"

// One JSON object a line on standard error. Prompts, answers and secrets never go in.
namespace otium::log {

enum class Level : std::uint8_t { debug, info, warn, error, off };
using Fields = std::initializer_list<Json::Member>;

void set_level(Level level);

// Sends records to `sink` in place of standard error. Any thread may call the sink.
using Sink = void (*)(std::string_view message, Fields fields);
void set_sink(Sink sink);

void debug(std::string_view message, Fields fields = {});
void info(std::string_view message, Fields fields = {});
void warn(std::string_view message, Fields fields = {});
void error(std::string_view message, Fields fields = {});

}  // namespace otium::log
