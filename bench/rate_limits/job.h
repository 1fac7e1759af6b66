#pragma once

#include <cstdint>
#include <string>

#include "base/result.h"
#include "provider.h"

namespace otium::bench {

struct Job {
  std::string kind = "openai";
  bool declares_limits = false;
  std::int64_t items = 0;
  std::int64_t mean_prompt_bytes = 0;  // each is from a half to one and a half times as long
  std::int64_t max_tokens = 0;
};

struct JobResult {
  Duration time;
  std::int64_t failed = 0;  // items
};

// Runs a one-step workflow on the real engine and an in-memory store, in virtual time.
Result<JobResult> run_job(const Job& job, const ProviderRules& rules, Provider& provider);

}  // namespace otium::bench
