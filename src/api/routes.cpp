#include "api/routes.h"

namespace otium::api {

Router resource_routes() {
  Router router;
  add_account_routes(router);
  add_admin_routes(router);
  add_asset_routes(router);
  add_batch_routes(router);
  add_catalog_routes(router);
  add_evaluation_routes(router);
  add_file_routes(router);
  add_portal_routes(router);
  add_run_routes(router);
  add_run_set_routes(router);
  add_successor_routes(router);
  add_tool_routes(router);
  add_webhook_routes(router);
  add_workflow_routes(router);
  return router;
}

}  // namespace otium::api
