#pragma once

#include <string>
#include <string_view>

namespace otium::store {

// Writes out the numbers that a statement names. They cannot be parameters, because a database uses a partial
// index only when it can see the index's condition in the statement's text.
//
//   {running} {held} {succeeded} {failed}   values of `runs.status`; those below {succeeded} have not ended
//   {staging} {accepted} {abandoned}        values of `run_sets.accepted`
//   {is_held}                               a condition on `runs r` that the index `runs_unusual` serves
std::string with_numbers(std::string_view statement);

}  // namespace otium::store
