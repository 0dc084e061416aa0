// The server of the simulated board. Like etcd it has keys that hang on leases, and watches that
// bring each agent every write, in order and a moment late.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>

#include "agent/board/store/store.h"
#include "agent/sim/model/load.h"
#include "agent/sim/model/process.h"

namespace giveway::sim {

class StoreServer {
 public:
  StoreServer(EventClock& events, Chance& chance, Load& load);
  ~StoreServer();

  // `on_delivery` is called whenever the store has fed its mirror.
  [[nodiscard]] std::unique_ptr<board::Store> Connect(Process& process,
                                                      std::function<void()> on_delivery);

 private:
  class Client;
  class Watch;
  struct Key {
    std::shared_ptr<const std::string> value;
    std::int64_t lease = 0;
  };

  std::int64_t Grant();
  bool Renew(std::int64_t lease);
  void ExpireWhenDue(std::int64_t lease);
  void Revoke(std::int64_t lease);
  // Without a value, it removes the key.
  void Write(const std::string& key, const Key& written);

  EventClock& events_;
  Chance& chance_;
  Load& load_;
  std::map<std::string, Key> keys_;
  std::map<std::int64_t, Millis> leases_;  // when each ends
  std::int64_t granted_ = 0;
  std::vector<std::unique_ptr<Watch>> watches_;
};

// Passes records by reference, which spares a simulation most of its time and memory.
class ReferenceCodec final : public board::Codec {
 public:
  // A record can be read until `kept_for` after its successor was packed.
  ReferenceCodec(EventClock& events, Millis kept_for) : events_(events), kept_for_(kept_for) {}

  std::string PackText(std::string_view text) override { return std::string(text); }
  Result<std::string> UnpackText(std::string_view packed) override { return std::string(packed); }
  std::string PackRecord(const board::Record& record) override;
  Result<std::shared_ptr<const board::Record>> UnpackRecord(std::string_view packed) override;

 private:
  EventClock& events_;
  Millis kept_for_;
  std::int64_t packed_ = 0;
  std::map<std::int64_t, std::shared_ptr<const board::Record>> records_;
  std::map<std::string, std::int64_t> latest_;  // by application id
};

}  // namespace giveway::sim
