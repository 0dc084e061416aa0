// Finds what this process may show an API server. A credential goes only to the address that it was
// configured for, and only over TLS.
#pragma once

#include <map>
#include <string>

#include "agent/http/client.h"
#include "agent/kube/values.h"
#include "common/result.h"

namespace giveway::kube {

// An API server, and what is known of it beforehand.
struct Target {
  std::string url;  // empty: that of the kubeconfig's current context, or else of this pod
  std::string ca_file;
  std::map<std::string, std::string> settings;  // a driver's, named as in Kubernetes.java
};

struct Credentials {
  std::string url;
  std::string space;   // the namespace to work in
  std::string source;  // for messages; empty if there are no credentials
  http::Tls tls;
  std::string token;
  Time good_until;
};

// Reads the files, and runs the kubeconfig's exec plugin, anew on each call.
[[nodiscard]] Result<Credentials> FindCredentials(const Target& target);

// Whether a kubeconfig or this pod's environment names `url` as an API server.
[[nodiscard]] Result<bool> IsKnownServer(const std::string& url);

}  // namespace giveway::kube
