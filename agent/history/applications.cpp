#include "agent/history/queries.h"
#include "agent/history/waits.h"

namespace giveway::history {
namespace {

// So many of the newest are searched row by row, which ends early for a common word. The others are
// searched through indexes, which ends early for a rare one.
constexpr Key kReadOneByOne = 50'000;

constexpr const char* kLike = R"(LIKE ?2 ESCAPE '\')";
constexpr const char* kInPeriod = "until_ms >= ?3 AND from_ms <= ?4";

std::vector<Application> SelectApplications(const Timeline& timeline, const std::string& rest,
                                            Database::Values values) {
  std::vector<Application> found;
  // With a join, SQLite would read all of a user's applications to find the newest.
  timeline.database.Each(
      "SELECT id, name, (SELECT user FROM holders WHERE key = holder),"
      " (SELECT consumer FROM holders WHERE key = holder), from_ms, until_ms, a.key"
      " FROM applications a WHERE " +
          rest,
      values, [&](Row& row) {
        Application application{{row.Text(), row.Text(), row.Text()}, row.Text(), row.Int()};
        const Time until = row.Int();
        application.ended = until != kNotYet;
        application.last_seen_ms = application.ended ? until : timeline.about.until_ms.value_or(0);
        application.key = row.Int();
        found.push_back(std::move(application));
      });
  return found;
}

std::string LikePattern(const std::string& text) {
  std::string pattern = "%";
  for (const char c : text) {
    if (c == '%' || c == '_' || c == '\\') pattern += '\\';
    pattern += c;
  }
  return pattern + "%";
}

}  // namespace

std::unordered_map<Key, Holder> Holders(Database& database) {
  std::unordered_map<Key, Holder> holders;
  database.Each("SELECT key, user, consumer FROM holders", {}, [&](Row& row) {
    const Key key = row.Int();
    holders[key] = {row.Text(), row.Text()};
  });
  return holders;
}

Application ApplicationAt(const Timeline& timeline, Key key) {
  if (key == 0) return {};
  auto found = SelectApplications(timeline, "a.key = ?", {key});
  if (found.empty()) return {{.name = "an application that is no longer kept"}};
  return std::move(found[0]);
}

std::optional<Application> FindById(const Timeline& timeline, const std::string& id) {
  auto found = SelectApplications(timeline, "id = ?", {id});
  if (found.empty()) return std::nullopt;
  return std::move(found[0]);
}

std::vector<Application> FindByName(const Timeline& timeline, const std::string& name, Span span,
                                    std::int64_t most) {
  for (const Span during : {span, Span{0, kNotYet}}) {
    // A long name is stored cut, and may be asked for either way.
    for (const std::string& stored : {name, status::Excerpt(name)}) {
      auto found = SelectApplications(
          timeline, "name = ? AND until_ms >= ? AND from_ms <= ? ORDER BY from_ms DESC LIMIT ?",
          {stored, during.from, during.until, most});
      if (!found.empty()) return found;
    }
  }
  return {};
}

Applications ListApplications(const Timeline& timeline, const Search& search) {
  std::string terms = "holder <> 0";
  if (search.user) terms = "holder IN (SELECT key FROM holders WHERE user = ?1)";
  if (search.ended) {
    terms += fmt::format(" AND a.key {} (SELECT application FROM running)",
                         *search.ended ? "NOT IN" : "IN");
  }
  Applications list{timeline.about};
  const auto add = [&](const std::string& matches) {
    const std::int64_t wanted = search.rows + 1 - std::ssize(list.applications);
    if (wanted == 0) return;
    std::ranges::move(
        SelectApplications(
            timeline,
            fmt::format("{} AND {} AND {} ORDER BY a.key DESC LIMIT ?6", terms, kInPeriod, matches),
            {search.user.value_or(""), LikePattern(search.text), search.span.from,
             search.span.until, search.text, wanted}),
        std::back_inserter(list.applications));
  };
  if (search.text.empty()) {
    add("true");
  } else {
    const Key older =
        timeline.database.Int("SELECT max(key) FROM applications").value_or(0) - kReadOneByOne;
    const std::string holders =
        fmt::format("SELECT key FROM holders WHERE user {0} OR consumer {0}", kLike);
    add(fmt::format("a.key > {1} AND (id {0} OR name {0} OR +holder IN ({2}))", kLike, older,
                    holders));
    add(
        fmt::format("a.key <= {1} AND a.key IN (SELECT key FROM applications WHERE id = ?5"
                    " UNION ALL SELECT key FROM applications WHERE holder IN ({2})"
                    " UNION ALL SELECT key FROM applications"
                    " WHERE name IN (SELECT name FROM names WHERE name {0}) AND {3})",
                    kLike, older, holders, kInPeriod));
  }
  list.more = std::ssize(list.applications) > search.rows;
  if (list.more) list.applications.pop_back();
  return list;
}

}  // namespace giveway::history
