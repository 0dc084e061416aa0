// Requests as a client would encode them, and a store with one executor's files.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "common/file.h"
#include "sidecar/protocol/wire.h"
#include "sidecar/store/block_store.h"

namespace giveway::shuffle::fixtures {

template <typename T>
void EncodeField(Buffer& out, const T& field) {
  if constexpr (std::is_integral_v<T>) {
    out.Int(field);
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    out.Text(field);
  } else {
    out.Count(field.size());
    for (const auto& element : field) EncodeField(out, element);
  }
}

// A type byte, then integers at their own width, strings and vectors.
inline std::string Encode(std::uint8_t type, const auto&... fields) {
  Buffer out;
  out.Int(type);
  (EncodeField(out, fields), ...);
  return std::string(out.View());
}

inline std::string EncodeFrame(std::uint8_t type, const auto&... fields) {
  const std::string rest = Encode(type, fields...);
  return std::string(Buffer().Int(std::ssize(rest) + 8).Append(rest).View());
}

using Texts = std::vector<std::string>;
using Maps = std::vector<std::int64_t>;
using Partitions = std::vector<std::vector<std::int32_t>>;
inline constexpr std::int8_t kSingly = 0;
inline constexpr std::int8_t kBatched = 1;

// Executor "1" of "app" is registered.
class TestStore {
 public:
  explicit TestStore(CacheSize cache = {100, 1 << 20})
      : dir_(std::filesystem::temp_directory_path() / "giveway-store-XXXXXX") {
    if (mkdtemp(dir_.data()) == nullptr) std::abort();
    store_ = BlockStore::Open({{dir_}, dir_ + "/state", cache}).value();
    if (!store_->Register("app", {"1", {dir_}, 1})) std::abort();
    std::filesystem::create_directory(dir_ + "/00");
  }
  ~TestStore() {
    std::error_code ignored;
    std::filesystem::remove_all(dir_, ignored);
  }

  void Write(const std::string& name, std::string_view bytes) const {
    if (!WriteFile(dir_ + "/00/" + name, bytes)) std::abort();
  }

  void WriteMap(std::int64_t map, const Texts& partitions) const {
    std::string data;
    Buffer index;
    index.Int(std::int64_t{0});
    for (const std::string& partition : partitions) index.Int(std::ssize(data += partition));
    Write(MapFileName({.part = map}, "data"), data);
    Write(MapFileName({.part = map}, "index"), index.View());
  }

  [[nodiscard]] BlockStore& Store() const { return *store_; }
  [[nodiscard]] const std::string& Dir() const { return dir_; }

 private:
  std::string dir_;
  std::unique_ptr<BlockStore> store_;
};

}  // namespace giveway::shuffle::fixtures
