// The questions that the history answers. Each may throw SQLite::Exception.
#pragma once

#include <unordered_map>

#include "agent/history/timeline.h"
#include "agent/status/model.h"

namespace giveway::history {

// Whose history is asked for. With neither, it is everybody's.
struct Subject {
  std::optional<Application> application;
  std::optional<std::string> user;
};

struct Holder {
  std::string user;
  std::string consumer;
};

// applications.cpp

[[nodiscard]] std::unordered_map<Key, Holder> Holders(Database& database);
// One that has expired has only a name, which says so.
[[nodiscard]] Application ApplicationAt(const Timeline& timeline, Key key);
[[nodiscard]] std::optional<Application> FindById(const Timeline& timeline, const std::string& id);
// The newest of those that ran during `span`, or of all if none did.
[[nodiscard]] std::vector<Application> FindByName(const Timeline& timeline, const std::string& name,
                                                  Span span, std::int64_t most);

struct Search {
  std::string text;
  std::optional<std::string> user;
  std::optional<bool> ended;
  Span span;
  std::int64_t rows = 0;
};

[[nodiscard]] Applications ListApplications(const Timeline& timeline, const Search& search);

// reclaims.cpp

enum class Side { kDonor, kBeneficiary };

[[nodiscard]] Reclaims ReclaimsOf(const Timeline& timeline, const Subject& subject, Side side,
                                  Span span, std::int64_t rows);
[[nodiscard]] Reclaims Ledger(const Timeline& timeline, std::int64_t rows);

// why.cpp

[[nodiscard]] Why ExplainWaits(const Timeline& timeline, const Subject& subject, Span span,
                               std::int64_t rows);

// chart.cpp

inline constexpr std::size_t kMostSeries = 8;  // beside the others

struct ChartQuery {
  Span span;
  Subject subject;
  std::optional<Grouping> by;  // absent: the finest that shows everybody, or else by consumer
  std::string resource;        // empty or unknown: the one that was used most
};

// `present` is null while the cluster cannot be seen.
[[nodiscard]] Chart Draw(const Timeline& timeline, const ChartQuery& query,
                         const status::Status* present);

// usage.cpp

struct UsageQuery {
  Span span;
  Grouping by = Grouping::kUser;
  std::optional<std::string> user;
  std::optional<std::string> consumer;  // with those below it
  std::int64_t rows = 0;
};

[[nodiscard]] Usage SumUse(const Timeline& timeline, const UsageQuery& query);

// csv.cpp

[[nodiscard]] std::string FormatCsv(const Usage& usage);

}  // namespace giveway::history
