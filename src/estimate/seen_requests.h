#pragma once

#include <cstddef>
#include <cstdint>

#include <boost/unordered/unordered_flat_set.hpp>

namespace otium::estimate {

// Tells a request that came before by its hash, in at most about 20 MB. Once it is full, it takes every
// request that it does not have for a new one, which can only raise an estimate.
class SeenRequests {
 public:
  bool is_new(std::uint64_t hash) {
    return hashes_.size() < most ? hashes_.insert(hash).second : !hashes_.contains(hash);
  }

 private:
  static constexpr std::size_t most = 1'500'000;

  boost::unordered_flat_set<std::uint64_t> hashes_;
};

}  // namespace otium::estimate
