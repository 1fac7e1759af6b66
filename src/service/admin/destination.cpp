#include "service/admin/destination.h"

#include "http/egress.h"
#include "http/signature.h"
#include "service/refusals.h"

namespace otium::service {

Result<> change_destination(const Context& context, store::Destination& destination,
                            const std::optional<std::string>& url, bool new_secret) {
  if (url) {
    TRY(check_label("url", *url, 2048));
    TRY(http::Egress(context.config.egress_allow).check_url(*url));
    destination.url = *url;
  }
  if (destination.url.empty()) return fail(Fault::invalid, "missing_parameter", "`url` is required.", "url");
  if (new_secret) destination.secret = http::generate_signing_secret();
  return {};
}

}  // namespace otium::service
