#include "agent/sim/model/process.h"

#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <new>

namespace giveway::sim {
namespace {

// Only the pages that are used take memory.
constexpr std::size_t kStackBytes = 1 << 20;
constexpr Millis kStartOfTime = std::chrono::years(50);

}  // namespace

Process::Process(std::string application, EventClock& events, Faults& faults, Chance& chance)
    : application_(std::move(application)),
      events_(events),
      faults_(faults),
      chance_(chance),
      uptime_(std::chrono::minutes(1) + chance.UpTo(std::chrono::hours(1))) {}

Process::~Process() {
  if (Running()) munmap(stack_, kStackBytes);
}

void Process::Start(std::function<void()> main) {
  void* stack = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) throw std::bad_alloc();
  mprotect(stack, getpagesize(), PROT_NONE);
  stack_ = stack;
  main_ = std::move(main);
  returned_ = rung_ = stopped_ = killed_ = false;
  frozen_until_ = {};
  getcontext(&inside_);
  inside_.uc_stack = {.ss_sp = stack_, .ss_size = kStackBytes};
  inside_.uc_link = &outside_;
  // makecontext passes only ints.
  const auto self = std::bit_cast<std::uint64_t>(this);
  makecontext(&inside_, reinterpret_cast<void (*)()>(&Enter), 2, static_cast<unsigned>(self >> 32),
              static_cast<unsigned>(self));
  ResumeAt(events_.Now() + chance_.UpTo(Millis{20}));
}

void Process::Enter(unsigned high, unsigned low) {
  Process& self = *std::bit_cast<Process*>(std::uint64_t{high} << 32 | low);
  try {
    self.main_();
  } catch (...) {
    self.thrown_ = std::current_exception();
  }
  self.returned_ = true;
}

void Process::Resume() {
  ++alarm_;
  has_control_ = true;
  swapcontext(&outside_, &inside_);
  has_control_ = false;
  if (returned_) munmap(std::exchange(stack_, nullptr), kStackBytes);
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
}

void Process::ResumeAt(Millis time) {
  events_.After(std::max(time - events_.Now(), Millis{0}), [this, alarm = ++alarm_] {
    if (alarm == alarm_) Resume();
  });
}

void Process::SuspendUntil(Millis time) {
  if (killed_) return;
  ResumeAt(time);
  swapcontext(&inside_, &outside_);
}

void Process::Ring() {
  if (!std::exchange(rung_, true) && rests_until_) ResumeAt(*rests_until_);
}

void Process::Stop() {
  stopped_ = true;
  Ring();
}

void Process::Kill() {
  killed_ = true;
  if (Running()) Resume();
}

Millis Process::SinceEpoch() const {
  Millis now = kStartOfTime + events_.Now();
  if (const Fault* fault = faults_.Strike(Fault::Kind::kClockAhead, application_)) now += fault->by;
  if (const Fault* fault = faults_.Strike(Fault::Kind::kClockBehind, application_))
    now -= fault->by;
  return now;
}

void Process::Await(const std::function<void()>& slow, Millis period,
                    const std::function<void()>& meanwhile) {
  Awaiting awaiting{meanwhile, period, events_.Now() + period};
  awaiting_ = &awaiting;
  slow();
  awaiting_ = nullptr;
}

bool Process::Sleep(Millis shortest, Millis longest) {
  rests_until_ = events_.Now() + shortest;
  SuspendUntil(rung_ ? *rests_until_ : events_.Now() + std::max(shortest, longest));
  rests_until_.reset();
  rung_ = false;
  return !stopped_ && !killed_;
}

void Process::Wait(Millis time) {
  const Millis end = events_.Now() + time;
  while (!killed_ && awaiting_ != nullptr && std::max(awaiting_->next, events_.Now()) < end) {
    Awaiting* awaiting = std::exchange(awaiting_, nullptr);
    SuspendUntil(awaiting->next);
    awaiting->meanwhile();
    awaiting->next = events_.Now() + awaiting->period;
    awaiting_ = awaiting;
  }
  if (events_.Now() < end) SuspendUntil(end);
}

// Rounds take no time here, so a freeze picks a message to strike at.
void Process::MayFreeze() {
  constexpr auto kFreezes = Fault::Kind::kAgentFreezes;
  if (faults_.Find(kFreezes, application_) == nullptr || !chance_.OneIn(2)) return;
  frozen_until_ = faults_.Strike(kFreezes, application_)->Ends();
  SuspendUntil(frozen_until_);
}

std::optional<Millis> Process::Delay() {
  constexpr auto kLost = Fault::Kind::kLostMessages;
  if (faults_.Find(kLost, application_) != nullptr && chance_.OneIn(4) && Suffers(kLost)) {
    return std::nullopt;
  }
  const Fault* slow = faults_.Strike(Fault::Kind::kSlowMessages, application_);
  return slow != nullptr ? chance_.UpTo(slow->by) : Millis{0};
}

bool Process::Call(Fault::Kind away, Millis timeout, const std::function<void()>& serve) {
  if (killed_) return false;
  MayFreeze();
  if (Suffers(away)) {
    // A server that is down refuses at once. One that hangs or is cut off does not.
    if (away == Fault::Kind::kDriverPauses || chance_.OneIn(2)) Wait(timeout);
    return false;
  }
  const auto travel = [&] {
    const Millis delay = Delay().value_or(timeout);
    Wait(std::min(delay, timeout));
    timeout -= delay;
    return !killed_ && timeout > Millis{0};
  };
  if (!travel()) return false;
  serve();
  const bool answered = travel();
  MayFreeze();
  return answered && !killed_;
}

}  // namespace giveway::sim
