#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "backend/dialect.h"
#include "engine/calls.h"
#include "engine/resident.h"

namespace otium::engine {

// The form in which one request is sent. A call keeps it, to interpret its reply.
struct RequestVariant {
  backend::ParameterSet omitted_parameters;
  backend::ParameterSet omittable_parameters;  // Sent, and omitted on a retry if the model rejects them.
  const Json* schema = nullptr;                // Requested in `schema_form`.
  backend::SchemaForm schema_form = backend::SchemaForm::usual;
  Json omitted_stop;  // The stop sequences at which the answer must be truncated; null if they were sent.

  backend::Target apply_to(backend::Target target) const;
};

// Remembers which optional parameters and schema forms each model has rejected, for direct calls and provider
// batches alike. A fallback changes only what is sent, never the request digest, so reuse is unaffected.
//
// Each account has its own fallbacks, so that one account's invalid request cannot change another's requests.
// Nothing is stored: after a restart, the first calls are rejected again, which is free.
class RequestFallbacks {
 public:
  struct ModelName {
    std::string_view pool;
    std::string_view model;
  };

  // Erases the parameters that the model has rejected from `request.body`.
  RequestVariant prepare_request(ModelName name, const ReadyTask& task, ModelRequest& request) const;

  // Returns true if `refusal` has a fallback, which `prepare_request` then applies. `sent` is the variant of
  // the rejected call. Each fallback removes a parameter or advances the schema form, so retries are bounded.
  bool record_refusal(ModelName name, const ReadyTask& task, const RequestVariant& sent,
                      const core::Refusal& refusal, Instant now);

  enum class BatchRetry : std::uint8_t {
    none,    // The refusal has no fallback, and is final.
    batch,   // The next batch will have a different request.
    direct,  // Only a direct call can determine whether there is a fallback.
  };

  // The same for a line of a provider batch. Its variant is not stored, and is inferred from `opened_at`, the
  // time of the batch's first line.
  BatchRetry record_batch_refusal(ModelName name, const ReadyTask& task, const ModelRequest& request,
                                  const core::Refusal& refusal, Instant opened_at, Instant now);

 private:
  struct ModelFallbacks {
    backend::ParameterSet rejected_parameters;
    std::map<std::uint64_t, backend::SchemaForm> schema_forms;  // By schema hash, unless `usual`.
    Instant changed_at = Instant::min();
  };
  using Key = std::tuple<Id, std::string, std::string>;  // account, pool, model

  static RequestVariant make_variant(const ModelFallbacks& fallbacks, const ReadyTask& task,
                                     const ModelRequest& request);
  const ModelFallbacks& find_fallbacks(ModelName name, const ReadyTask& task) const;
  void warn_once(ModelName name, backend::OptionalParameter parameter);

  std::map<Key, ModelFallbacks, std::less<>> fallbacks_;
  std::set<std::tuple<std::string, std::string, backend::OptionalParameter>> reported_parameters_;
};

// Truncates an answer from a provider batch at its request's stop sequences, which the line may have omitted.
void apply_stop_sequences(core::Answer& answer, const ReadyTask& task, const plan::RequestEdits& edits);

}  // namespace otium::engine
