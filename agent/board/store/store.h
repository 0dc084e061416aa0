// What a board needs of a server: keys that vanish with their writer, and a copy of all keys that
// keeps itself up to date. OverStore makes a board of that.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>

#include "agent/board/board.h"
#include "agent/board/store/packing.h"
#include "common/clock.h"

namespace giveway::board {

using Instant = std::chrono::steady_clock::time_point;

inline constexpr std::chrono::seconds kMarkerLifetime = std::chrono::hours(2);
// With more keys than this, markers aside, agents come back from a fault by turns.
inline constexpr std::int64_t kKeysOfACrowd = 64;

// The board's copy of the live keys, the store's own among them. A store feeds it in the order of
// the writes, from any thread. Repeating a value that it has is harmless.
class Mirror {
 public:
  virtual ~Mirror() = default;

  virtual void Replace(const std::map<std::string, std::string>& all) = 0;
  virtual void Set(const std::string& key, const std::string& value, Instant written) = 0;
  // Also when the key's writer has not renewed it for kSilenceLimit.
  virtual void Erase(const std::string& key) = 0;
  // Says that it has been fed everything that was written before `asked`. An open connection does
  // not prove that. If the newest proof is older than kSilenceLimit, the board fails its calls.
  virtual void Confirm(Instant asked) = 0;
  // How many keys it has, markers aside.
  [[nodiscard]] virtual std::int64_t Size() const = 0;
};

// Keys are at most 63 lower-case letters, digits and inner hyphens, after any account's folder;
// values are ASCII. A key is ours from our writing it until another does. Calls come from one
// thread at a time, and take seconds at most.
class Store {
 public:
  // Stops feeding the mirror, and removes our keys.
  virtual ~Store() = default;

  // Renews our keys, and sees to it that `mirror` is fed and confirmed; after the first call, or a
  // long pause, by the time that it returns. The board calls it before anything else, and then
  // every two seconds for as long as it is used. Nothing else may renew: a stuck agent must lose
  // its keys. The board writes again those that it misses in the mirror.
  [[nodiscard]] virtual Result<> Sync(Mirror& mirror) = 0;

  // Names the leadership whose holder may pass the records on, if the store has that done. Empty:
  // none.
  virtual void Heed(const std::string& /*key*/) {}
  // Brings the mirror up to this moment, if it is fed by a detour.
  [[nodiscard]] virtual Result<> CatchUp() { return {}; }

  [[nodiscard]] virtual Result<> Put(const std::string& key, const std::string& value) = 0;
  // Writes only if the key is absent, has run out, or is ours, in one atomic step. Fails as a
  // misuse if this account may not write the key.
  [[nodiscard]] virtual Result<bool> Claim(const std::string& key, const std::string& value) = 0;
  // Removes the key if it is ours. If that fails, it must still run out.
  virtual void Release(const std::string& key) = 0;

  // Writes the one key of ours that needs no Sync, in place of any before it. If we die, it stays
  // until kMarkerLifetime after this call. A store without it shows a dead agent as none.
  [[nodiscard]] virtual Result<> Mark(const std::string& /*key*/, const std::string& /*value*/) {
    return {};
  }

  // Writes a key that is nobody's and stays until it is removed; with no `value`, removes it. Fails
  // as a misuse if this account may not.
  [[nodiscard]] virtual Result<> Keep(const std::string& key,
                                      const std::optional<std::string>& value) = 0;

  // Whether an application's keys are in its account's folder, which others may not write to.
  [[nodiscard]] virtual bool ByAccount() const { return false; }
  [[nodiscard]] virtual std::size_t MostValueBytes() const = 0;
  // For messages: "etcd at host:2379".
  [[nodiscard]] virtual std::string Name() const = 0;
};

[[nodiscard]] std::unique_ptr<Board> OverStore(std::unique_ptr<Store> store,
                                               const Clock& clock = SystemClock(),
                                               Codec& codec = ZlibCodec());

}  // namespace giveway::board
