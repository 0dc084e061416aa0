// What `giveway ui` answers on which path.
#pragma once

#include "agent/http/server.h"
#include "agent/ui/monitor.h"

namespace giveway::ui {

[[nodiscard]] http::WebReply Route(const http::WebRequest& request, const Monitor& monitor);

}  // namespace giveway::ui
