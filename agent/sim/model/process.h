// An agent's process, with its host's clock and network. It runs on a stack of its own, so that
// code which blocks can run unchanged: a wait hands control back to the simulation's one thread.
#pragma once

#include <ucontext.h>

#include <exception>
#include <functional>
#include <optional>
#include <string>

#include "agent/sim/model/faults.h"
#include "common/clock.h"

namespace giveway::sim {

// It must outlive the events of its clock.
class Process final : public Clock {
 public:
  Process(std::string application, EventClock& events, Faults& faults, Chance& chance);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() override;

  // From outside.
  void Start(std::function<void()> main);
  [[nodiscard]] bool Running() const { return stack_ != nullptr; }
  [[nodiscard]] bool HasControl() const { return has_control_; }
  [[nodiscard]] Millis FrozenUntil() const { return frozen_until_; }
  void Ring();  // it has news
  void Stop();  // it ends after its round
  void Kill();  // it ends now, and nothing that it still says is heard

  // From inside.
  [[nodiscard]] Millis Now() const override { return events_.Now() + uptime_; }
  [[nodiscard]] Millis SinceEpoch() const override;
  void Await(const std::function<void()>& slow, Millis period,
             const std::function<void()>& meanwhile) override;
  // As runtime::Loop wants it.
  [[nodiscard]] bool Sleep(Millis shortest, Millis longest);
  void Wait(Millis time);
  // A request, which `serve` answers unless its server is `away`. False if no answer came in time,
  // although it may have been served.
  [[nodiscard]] bool Call(Fault::Kind away, Millis timeout, const std::function<void()>& serve);

  // Of one message to or from it. Absent if that is lost.
  [[nodiscard]] std::optional<Millis> Delay();
  [[nodiscard]] bool Suffers(Fault::Kind kind) {
    return faults_.Strike(kind, application_) != nullptr;
  }

 private:
  struct Awaiting {
    const std::function<void()>& meanwhile;
    Millis period;
    Millis next;
  };

  static void Enter(unsigned high, unsigned low);
  void Resume();
  void ResumeAt(Millis time);
  void SuspendUntil(Millis time);
  void MayFreeze();

  std::string application_;
  EventClock& events_;
  Faults& faults_;
  Chance& chance_;
  Millis uptime_;  // of its host, when the simulation began

  std::function<void()> main_;
  std::exception_ptr thrown_;
  void* stack_ = nullptr;
  ucontext_t inside_{};
  ucontext_t outside_{};
  std::uint64_t alarm_ = 0;  // only the latest counts
  bool has_control_ = false;
  bool returned_ = false;

  Awaiting* awaiting_ = nullptr;
  std::optional<Millis> rests_until_;  // while it sleeps
  Millis frozen_until_{0};
  bool rung_ = false;
  bool stopped_ = false;
  bool killed_ = false;
};

}  // namespace giveway::sim
