// The reading half of the board on Kubernetes. Nothing there expires by itself, so each writer
// renews one small Lease, its pulse, and a key counts for as long as its writer's pulse is heard. A
// marker or a control counts until it is deleted.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/board/store/store.h"
#include "agent/kube/lease.h"
#include "agent/kube/mirror.h"

namespace giveway::board {

inline constexpr const char* kBoardRole = "board";
// A key's Lease has the first two, and a pulse the third.
inline constexpr const char* kKeyAnnotation = "giveway.io/key";
inline constexpr const char* kValueAnnotation = "giveway.io/value";
inline constexpr const char* kBeatAnnotation = "giveway.io/beat";

class LeaseFeed final : public kube::UntypedMirror::Observer {
 public:
  using Place = std::pair<std::string, std::string>;

  explicit LeaseFeed(Mirror& mirror) : mirror_(mirror) {}

  void OnList(const std::vector<kube::UntypedMirror::Object>& all) override;
  void OnEvent(const kube::UntypedMirror::Object& object, bool deleted) override;
  void OnHeard(Instant as_of) override;

  // Our own pulse was sent then. Until it comes back, the watch proves nothing about later times.
  void AwaitEcho(const kube::Lease& pulse, Instant sent);

  // Whether that Lease's writer is known to have fallen silent.
  [[nodiscard]] bool HasRunOut(const kube::Lease& lease);

  // The namespace and name of each Lease that has that key.
  [[nodiscard]] std::set<Place> PlacesOfControl(const std::string& key);

  // The Leases in one namespace whose writers are long gone, and the markers that have run out.
  [[nodiscard]] std::vector<kube::Lease> Litter(const std::string& space, std::size_t most);

 private:
  using Held = std::shared_ptr<const kube::Lease>;

  struct Writer {
    Held pulse;
    Instant heard;
    bool live = false;
  };

  struct Echo {
    std::string writer;
    std::int64_t beat = 0;
    Instant sent;
  };

  [[nodiscard]] bool Counts(const kube::Lease& lease) const;
  [[nodiscard]] std::map<std::string, std::string> ControlValues() const;
  void SetLive(const std::string& writer, bool live);
  void DropEchoes();

  Mirror& mirror_;
  std::mutex mutex_;
  std::map<std::string, Writer> writers_;  // by namespace and holder
  std::map<std::string, Held> keys_;
  std::map<Place, Held> controls_;  // apart from those, since several namespaces may have one
  std::deque<Echo> awaited_;
  Instant checked_;
};

}  // namespace giveway::board
