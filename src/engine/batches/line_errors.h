#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "backend/dialect.h"
#include "store/provider/calls.h"

namespace otium::engine {

// Finds out whether the lines of an ended batch failed for the API key, the billing or the model. Such lines
// are held and submitted again, so their replies must not replace their stored requests.
class LineErrorClassifier {
 public:
  using Replies = std::vector<std::pair<Id, store::LineReply>>;

  LineErrorClassifier(const backend::Dialect& dialect, const backend::Target& target)
      : dialect_(dialect), target_(target) {}

  // Returns true if the reply is withheld, and must not be stored now.
  bool withhold_reply(Id call, const store::LineReply& reply);

  // These two require that all lines were added. Returns the withheld replies that concern only their own
  // line.
  Replies take_line_specific_replies();
  std::optional<std::string> find_batch_error() const;

 private:
  bool is_misconfigured() const;

  const backend::Dialect& dialect_;
  backend::Target target_;
  bool has_answer_ = false;
  std::optional<std::string> billing_error_;
  std::string configuration_error_;
  Replies configuration_replies_;
};

}  // namespace otium::engine
