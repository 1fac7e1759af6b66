#pragma once

#include <string>

namespace otium::engine {

// A pool that has never answered a call for one of its models, and says that the key, the URL or the model's
// name is wrong. The engine holds the work and keeps probing, but waiting is unlikely to help.
struct Misconfiguration {
  std::string pool;
  std::string cause;  // as the hold gives it
};

}  // namespace otium::engine
