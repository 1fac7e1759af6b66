#pragma once

#include <string>

#include "service/context.h"
#include "store/open_set.h"

// What is damaged in the store is shown as far as it can be read, so that it breaks no list and its owner can
// still find, cancel and delete it.
namespace otium::service {

// A run set as views read it: without its assets, and with a plan of no steps if its own cannot be loaded.
struct ViewedSet : store::OpenSet {
  std::string damage;  // why its plan cannot be loaded; empty when it can
};
ViewedSet open_for_viewing(const Context& context, store::Sql& sql, const store::RunSet& row);

}  // namespace otium::service
