#include "base/log.h"

#include <atomic>
#include <cstdio>

#include "base/time.h"

namespace otium::log {
namespace {

std::atomic<Level> threshold = Level::info;
std::atomic<Sink> installed_sink = nullptr;

void write_line(Level level, std::string_view label, std::string_view message, Fields fields) {
  if (level < threshold) return;
  if (const Sink sink = installed_sink) return sink(message, fields);
  Json record = Json::object({{"time", rfc3339(system_now())}, {"level", label}, {"message", message}});
  for (const auto& [name, value] : fields) record.set(name, value);
  // The line is written with one stdio call, so the lines of two threads cannot interleave.
  std::fputs((record.dump() + '\n').c_str(), stderr);
}

}  // namespace

void set_level(Level level) { threshold = level; }
void set_sink(Sink sink) { installed_sink = sink; }
void debug(std::string_view message, Fields fields) { write_line(Level::debug, "debug", message, fields); }
void info(std::string_view message, Fields fields) { write_line(Level::info, "info", message, fields); }
void warn(std::string_view message, Fields fields) { write_line(Level::warn, "warn", message, fields); }
void error(std::string_view message, Fields fields) { write_line(Level::error, "error", message, fields); }

}  // namespace otium::log
