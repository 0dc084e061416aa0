#include "agent/history/queries.h"
#include "agent/history/waits.h"

namespace giveway::history {
namespace {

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

std::vector<Application> FindApplications(const Timeline& timeline, const std::string& id_or_name,
                                          std::int64_t most) {
  auto found = SelectApplications(timeline, "id = ?", {id_or_name});
  if (!found.empty() || most == 0) return found;
  return SelectApplications(timeline, "name = ? ORDER BY a.key DESC LIMIT ?", {id_or_name, most});
}

Applications ListApplications(const Timeline& timeline, const Search& search) {
  std::string terms = "holder <> 0";
  if (search.user) terms = "holder IN (SELECT key FROM holders WHERE user = ?1)";
  if (search.ended) {
    terms += fmt::format(" AND a.key {} (SELECT application FROM running)",
                         *search.ended ? "NOT IN" : "IN");
  }
  terms += " AND until_ms >= ?3 AND from_ms <= ?4";
  if (!search.text.empty()) {
    terms += R"( AND (id LIKE ?2 ESCAPE '\' OR name LIKE ?2 ESCAPE '\' OR +holder IN (SELECT key)"
             R"( FROM holders WHERE user LIKE ?2 ESCAPE '\' OR consumer LIKE ?2 ESCAPE '\')))";
  }
  Applications list{timeline.about,
                    SelectApplications(timeline, terms + " ORDER BY a.key DESC LIMIT ?5",
                                       {search.user.value_or(""), LikePattern(search.text),
                                        search.span.from, search.span.until, search.rows + 1})};
  list.more = std::ssize(list.applications) > search.rows;
  if (list.more) list.applications.pop_back();
  return list;
}

}  // namespace giveway::history
