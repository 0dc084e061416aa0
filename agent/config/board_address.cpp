#include "agent/config/board_address.h"

#include <algorithm>
#include <cctype>

#include "common/text.h"

namespace giveway::config {
namespace {

// Owned by root, sticky and in memory on every Linux. A subdirectory would belong to whoever came
// first, who could then remove everybody's records.
constexpr const char* kDefaultDirectory = "/dev/shm";

bool MadeOf(std::string_view text, std::string_view punctuation) {
  return std::all_of(text.begin(), text.end(), [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           punctuation.find(c) != std::string_view::npos;
  });
}

Result<std::string> HostWithPort(const std::string& typed) {
  const bool bracketed = typed.starts_with('[') && typed.find(']') != std::string::npos;
  const std::size_t colon = typed.find(':', bracketed ? typed.find(']') : 0);
  const std::string host = typed.substr(0, colon);
  const std::int64_t port =
      colon == std::string::npos ? 2379 : ParseInt(typed.substr(colon + 1)).value_or(0);
  if (host.empty() || !MadeOf(host, bracketed ? "[]:." : ".-_") || port < 1 || port > 65535) {
    return Misuse("'{}' is not a host and port: write etcd://host:2379,host2:2379", typed);
  }
  return fmt::format("{}:{}", host, port);
}

Result<BoardAddress> ParseEtcdAddress(std::string_view rest, bool tls) {
  if (rest.find('@') != std::string_view::npos) {
    return Misuse("the board's address must not hold a password: set user and password_file");
  }
  if (rest.find("://") != std::string_view::npos) {
    return Misuse("the board's scheme stands only once: write etcd://host:2379,host2:2379");
  }
  const std::size_t slash = std::min(rest.find('/'), rest.size());
  BoardAddress address{.kind = BoardAddress::Kind::kEtcd, .tls = tls};
  for (const std::string& typed : Split(rest.substr(0, slash), ',')) {
    const auto host = HostWithPort(typed);
    if (!host) return ErrorOf(host);
    address.hosts.push_back(*host);
  }
  if (address.hosts.empty()) return Misuse("the board names no host: write etcd://host:2379");
  for (const std::string& step : Split(rest.substr(slash), '/')) address.path += "/" + step;
  if (!MadeOf(address.path, "/.-_")) {
    return Misuse("the board's prefix {} may hold only letters, digits and / . - _", address.path);
  }
  if (address.path.empty()) address.path = "/giveway";
  return address;
}

}  // namespace

Result<BoardAddress> ParseBoardAddress(std::string_view url) {
  url = Trim(url);
  if (url.empty()) return BoardAddress{.path = kDefaultDirectory};
  if (const std::size_t end = url.find("://"); end != std::string_view::npos) {
    const std::string scheme = Lower(url.substr(0, end));
    const std::string_view rest = url.substr(end + 3);
    if (scheme == "file" && rest.starts_with('/')) return BoardAddress{.path = std::string(rest)};
    if (scheme == "etcd" || scheme == "etcds") return ParseEtcdAddress(rest, scheme == "etcds");
    const std::string_view name = rest.substr(0, rest.find_last_not_of('/') + 1);
    if (scheme == "kubernetes" && MadeOf(name, "-")) {
      return BoardAddress{.kind = BoardAddress::Kind::kKubernetes, .path = Lower(name)};
    }
  }
  return Misuse(
      R"('url' must name a directory, such as "file:///run/giveway", or "etcd://host:2379", or )"
      R"("kubernetes://namespace")");
}

}  // namespace giveway::config
