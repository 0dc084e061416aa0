#include "common/log.h"

#include <spdlog/cfg/env.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <array>
#include <string>

#include "common/text.h"

namespace giveway::log {
namespace {

thread_local Diversion::Sink diverted;

}  // namespace

Diversion::Diversion(Sink sink) : before_(std::exchange(diverted, std::move(sink))) {}

Diversion::~Diversion() { diverted = std::move(before_); }

void Init(std::string_view program) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt(std::string(program)));
  // The driver plugin reads the level from this pattern when it relays an agent's lines.
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%e%z %l %n: %v");
  spdlog::cfg::load_env_levels();
}

void Write(Level level, std::string_view message) {
  if (diverted) return diverted(message);
  constexpr std::array kLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                  spdlog::level::err};
  const auto chosen = kLevels.at(static_cast<std::size_t>(level));
  if (spdlog::should_log(chosen)) spdlog::log(chosen, Printable(message));
}

}  // namespace giveway::log
