#include "agent/history/reading_writer.h"

#include "common/digest.h"
#include "common/json_fields.h"

namespace giveway::history {
namespace {

using status::Excerpt;

// Holders that are in use are marked so often, and the others expire.
constexpr Time kMarkHoldersEvery = 3'600'000;

// Of a running application: all that its row in `running` is made from.
auto PresentOf(const status::ApplicationRow& row) {
  const status::ApplicationSentences& says = row.sentences;
  return std::tie(row.standing.held, row.share, row.standing.wanted, row.cause, row.behind,
                  says.holdings, says.waiting, says.keeping, says.not_sharing);
}

std::string EncodePresent(const status::ApplicationRow& row) {
  const status::ApplicationSentences& says = row.sentences;
  Present present{{row.standing.held, row.share, row.Wanted(), Excerpt(row.cause)},
                  Excerpt(says.holdings, kLongestSentence),
                  Excerpt(says.waiting, kLongestSentence),
                  Excerpt(says.keeping, kLongestSentence),
                  Excerpt(says.not_sharing, kLongestSentence)};
  for (const std::string& id : row.behind) {
    if (present.behind.size() < kMostBehind) present.behind.push_back({Excerpt(id)});
  }
  return json::Encode(present);
}

}  // namespace

ReadingWriter::ReadingWriter(Database& database, Time now)
    : database_(database),
      resources_(ResourceNames(database)),
      until_(database.Int("SELECT until_ms FROM progress").value_or(now)) {
  WaitLog::StopAll(database, until_);
  database.Each("SELECT key, id FROM running CROSS JOIN applications ON key = application", {},
                [&](Row& row) {
                  const Key key = row.Int();
                  followed_[row.Text()].key = key;
                });
}

void ReadingWriter::Note(const status::Status& status, const Loans& loans, Time now,
                         std::optional<GapCause> gap, const Retention& retention) {
  now_ = now;
  ++reading_;
  if (gap) {
    for (auto& [id, followed] : followed_) followed.waits.Stop(database_, until_);
    AddGap(database_, now, *gap);
  } else {
    AddFrames(database_, retention, {until_, now}, rates_);
    until_ = now;
  }
  if (std::abs(now - holders_marked_) >= kMarkHoldersEvery) {
    holders_marked_ = now;
    holders_.clear();
    for (auto& [id, followed] : followed_) followed.holder = 0;
  }
  NoteResources(status);
  NoteApplications(status, loans);
  NoteReclaims(status, gap.has_value());
  NoteControls(status, gap.has_value());
  EndTheAbsent();
  until_ = now;
}

Key ReadingWriter::HolderOf(const std::string& user, const std::string& consumer) {
  Key& key = holders_[{user, consumer}];
  if (key != 0) return key;
  return key = *database_.Int(
             "INSERT INTO holders VALUES(NULL, ?1, ?2, ?3)"
             " ON CONFLICT DO UPDATE SET used_ms = ?3 RETURNING key",
             {Excerpt(user), Excerpt(consumer, std::string::npos), now_});
}

// One that ended unseen is known by its id alone.
ReadingWriter::Keys ReadingWriter::KeysOf(const std::string& id) {
  if (id.empty()) return {};
  if (const auto found = followed_.find(id);
      found != followed_.end() && found->second.holder != 0) {
    return {found->second.key, found->second.holder};
  }
  Keys keys;
  const std::string shown = Excerpt(id);
  database_.Each("SELECT key, holder FROM applications WHERE id = ?", {shown},
                 [&](Row& row) { keys = {row.Int(), row.Int()}; });
  if (keys.application != 0) return keys;
  return {
      database_.Insert("INSERT INTO applications VALUES(NULL, ?1, ?1, 0, ?2, ?2)", {shown, now_})};
}

// Nodes may offer many resources that nobody asks for.
void ReadingWriter::NoteResources(const status::Status& status) {
  for (const auto& [name, used] : status.used.named) {
    if (used <= 0 || resources_.size() == kMostResources) continue;
    if (std::ranges::count(resources_, Excerpt(name)) > 0) continue;
    database_.Run("INSERT INTO resources VALUES(NULL, ?)",
                  {resources_.emplace_back(Excerpt(name))});
  }
}

void ReadingWriter::PutAmounts(const status::Amounts& amounts, std::size_t (*place)(std::size_t),
                               Entry& entry) const {
  for (const auto& [name, amount] : amounts) {
    const auto resource =
        static_cast<std::size_t>(std::ranges::find(resources_, name) - resources_.begin());
    if (resource < resources_.size()) entry.measures[place(resource)] = amount / UnitOf(resource);
  }
}

ReadingWriter::Followed& ReadingWriter::Follow(const status::ApplicationRow& row) {
  Followed& followed = followed_[row.application.id];
  followed.reading = reading_;
  const auto names = std::tie(row.Name(), row.application.user, row.consumer);
  if (followed.holder == 0 || followed.names != names) {
    followed.names = names;
    followed.holder = HolderOf(row.application.user, row.consumer);
    followed.key = *database_.Int(
        "INSERT INTO applications VALUES((SELECT key FROM applications WHERE id = ?1), ?1, ?2,"
        " ?3, ?4, ?5) ON CONFLICT DO UPDATE SET name = ?2, holder = ?3,"
        " from_ms = min(from_ms, ?4), until_ms = ?5 RETURNING key",
        {Excerpt(row.application.id), Excerpt(row.Name()), followed.holder, now_, kNotYet});
  }
  if (!followed.present || *followed.present != PresentOf(row)) {
    followed.present = PresentOf(row);
    database_.Run("REPLACE INTO running VALUES(?, ?)", {followed.key, EncodePresent(row)});
  }
  return followed;
}

void ReadingWriter::NoteApplications(const status::Status& status, const Loans& loans) {
  rates_.clear();
  PutAmounts(status::AmountsOf(status.capacity), HeldAt, rates_.emplace_back());
  for (const auto& [consumer, lent] : loans.consumers) {
    rates_.push_back({0, HolderOf("", consumer), lent});
  }
  std::vector<std::pair<Followed*, std::size_t>> listed;
  listed.reserve(status.applications.size());
  for (const status::ApplicationRow& row : status.applications) {
    listed.emplace_back(&Follow(row), listed.size());
  }
  std::ranges::sort(listed, {}, [](const auto& item) { return item.first->key; });
  for (const auto& [followed, place] : listed) {
    const status::ApplicationRow& row = status.applications[place];
    Entry& entry = rates_.emplace_back(Entry{followed->key, followed->holder});
    if (const auto found = loans.applications.find(place); found != loans.applications.end()) {
      entry.measures = found->second;
    }
    PutAmounts(row.holds, HeldAt, entry);
    PutAmounts(row.due, ShareAt, entry);
    entry.measures[kWaited] = row.Waits() ? 1 : 0;
    entry.measures[kShort] = row.Waits() && row.Short() ? 1 : 0;

    if (followed->waits.Covers(row)) continue;
    WaitLog::Keys keys{followed->key, followed->holder};
    for (const std::string& id : row.behind) {
      if (keys.behind.size() < kMostBehind) keys.behind.push_back(KeysOf(id).application);
    }
    followed->waits.Note(database_, row, keys, now_);
  }
}

void ReadingWriter::EndTheAbsent() {
  std::vector<std::string> absent;
  for (auto& [id, followed] : followed_) {
    if (followed.reading == reading_) continue;
    absent.push_back(id);
    followed.waits.Stop(database_, until_);
    // After a restart, an id that had to be cut stands here in both spellings.
    if (followed.reading == 0 &&
        std::ranges::count(rates_, followed.key, &Entry::application) > 0) {
      continue;
    }
    database_.Run("UPDATE applications SET until_ms = max(from_ms, ?) WHERE key = ?",
                  {until_, followed.key});
    database_.Run("DELETE FROM running WHERE application = ?", {followed.key});
  }
  for (const std::string& id : absent) followed_.erase(id);
}

// Records repeat a reclaim for as long as they live, so only what differs from the last reading
// is written. One that is under way is out of sight unless this reading lists it.
void ReadingWriter::NoteReclaims(const status::Status& status, bool afresh) {
  if (afresh || any_under_way_) {
    database_.Run(
        "UPDATE reclaims INDEXED BY reclaims_under_way SET out_of_sight = 1"
        " WHERE state IN ('waiting', 'saving') AND NOT out_of_sight");
  }
  any_under_way_ = false;
  const auto written = std::exchange(reclaims_, {});
  for (const status::ReclaimRow& row : status.reclaims) {
    const policy::Reclaim& reclaim = row.reclaim;
    const bool in_sight = reclaim.UnderWay() && !row.out_of_sight;
    any_under_way_ = any_under_way_ || in_sight;
    const std::uint64_t digest = *reclaims_.insert(DigestOf(reclaim)).first;
    if (!in_sight && written.contains(digest)) continue;
    const Keys donor = KeysOf(reclaim.order.application);
    const Keys beneficiary = KeysOf(reclaim.order.beneficiary);
    database_.Run(
        "INSERT INTO reclaims VALUES(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14,"
        " ?15, ?16, ?17) ON CONFLICT DO UPDATE SET state = ?7, out_of_sight = ?8,"
        " lost_bytes = ?9, killed_tasks = ?10, moved_bytes = ?11, parked_bytes = ?12,"
        " elapsed_ms = ?13, outcome = ?17 WHERE NOT ?18 OR state IN ('waiting', 'saving')",
        {reclaim.started_at_ms, donor.application, reclaim.number, beneficiary.application,
         donor.holder, beneficiary.holder, status::EnumName(reclaim.state), row.out_of_sight,
         reclaim.lost_bytes, reclaim.killed_tasks, reclaim.moved_bytes, reclaim.parked_bytes,
         reclaim.elapsed.count(), Excerpt(reclaim.order.executor), Excerpt(row.host),
         status::ReasonName(reclaim.order), Excerpt(status::Outcome(reclaim)), reclaim.UnderWay()});
  }
}

void ReadingWriter::NoteControls(const status::Status& status, bool afresh) {
  Digest digest;
  for (const status::ControlRow& row : status.controls) digest.Add(row.control);
  if (std::exchange(controls_, digest.Value()) == digest.Value() && !afresh) return;
  database_.Run(
      "UPDATE controls SET until_ms = max(from_ms, min(?1, coalesce(expires_ms, ?1)))"
      " WHERE until_ms ISNULL",
      {until_});
  for (const status::ControlRow& row : status.controls) {
    const policy::Control& control = row.control;
    database_.Run(
        "REPLACE INTO controls VALUES(?, ?, ?, ?, NULL, ?, ?)",
        {status::EnumName(control.kind), Excerpt(control.target), Excerpt(control.set_by),
         control.set_at_ms, control.until_ms ? Value(*control.until_ms) : Value(std::nullopt),
         Excerpt(control.reason)});
  }
}

}  // namespace giveway::history
