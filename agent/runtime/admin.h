// An agent's health, on loopback, for systemd units and containers.
#pragma once

#include <memory>
#include <string>

#include "common/result.h"

namespace giveway::runtime {

class Admin {
 public:
  [[nodiscard]] static Result<std::unique_ptr<Admin>> Listen(int port);
  ~Admin();

  // After each look. An empty `problem` means healthy.
  void Update(std::string problem);

 private:
  Admin();

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace giveway::runtime
