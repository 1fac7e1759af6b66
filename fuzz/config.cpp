#include "config/config.h"

#include "compiler/asset_bundle.h"
#include "fuzz.h"

// A file, read as a configuration and as an asset bundle.
void otium::fuzz::try_input(std::string_view input) {
  if (const auto parsed = config::parse(input, "otium.yaml", false)) {
    for (const plan::Product& product : parsed->catalog.products) {
      ensure(parsed->find_pool(product.home.pool) != nullptr, "a product's pool exists");
    }
  }
  const auto assets = compiler::parse_assets(input);
  ensure_writable(assets ? compiler::assets_to_json(*assets) : assets.error().message);
}
