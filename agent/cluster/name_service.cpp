#include "agent/cluster/name_service.h"

#include <grp.h>
#include <pwd.h>

#include <algorithm>
#include <cerrno>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

namespace giveway::cluster {
namespace {

// A group's entry lists all of its members.
constexpr std::size_t kLargestEntry = 16 << 20;
constexpr int kMostLookupsAtOnce = 4;
// A look-up that failed is tried again this many times sooner than an answer is renewed.
constexpr int kSoonerAfterFailure = 6;

// Calls `read` with the entry if there is one. False if the database could not tell.
template <typename Key, typename Entry>
bool ReadEntry(int (*get)(Key, Entry*, char*, std::size_t, Entry**), Key key, const auto& read) {
  for (std::size_t size = 4096; size <= kLargestEntry; size *= 4) {
    std::vector<char> strings(size);
    Entry entry{};
    Entry* found = nullptr;
    const int error = get(key, &entry, strings.data(), size, &found);
    if (error == ERANGE) continue;
    if (found != nullptr) read(entry);
    return error == 0 || error == ENOENT || error == ESRCH;
  }
  return false;
}

std::optional<GroupNames> GroupsOfAccount(const std::string& account) {
  if (account.find('\0') != account.npos) return std::nullopt;
  std::vector<gid_t> ids;
  ReadEntry(getpwnam_r, account.c_str(), [&](const passwd& entry) {
    int count = 64;
    // It says how many there are if they do not fit.
    do {
      ids.resize(count);
    } while (getgrouplist(entry.pw_name, entry.pw_gid, ids.data(), &count) < 0 &&
             count > std::ssize(ids));
    ids.resize(count);
  });
  if (ids.empty()) return std::nullopt;
  GroupNames names;
  const auto add = [&](const group& entry) { names.emplace_back(entry.gr_name); };
  for (const gid_t id : ids) {
    if (!ReadEntry(getgrgid_r, id, add)) return std::nullopt;
  }
  return names;
}

std::optional<GroupNames> GroupsNamed(const std::string& name) {
  GroupNames names;
  const auto add = [&](const group& entry) { names.emplace_back(entry.gr_name); };
  if (!ReadEntry(getgrnam_r, name.c_str(), add)) return std::nullopt;
  return names;
}

}  // namespace

NameService HostNameService() { return {GroupsOfAccount, GroupsNamed}; }

struct CachedLookup::State {
  struct Entry {
    std::optional<GroupNames> answer;
    Instant due;
    bool under_way = false;
  };

  void Work() {
    std::unique_lock lock(mutex);
    while (!queue.empty()) {
      const std::string name = std::move(queue.front());
      queue.pop_front();
      lock.unlock();
      auto answer = lookup(name);
      lock.lock();
      Entry& entry = entries[name];
      entry.due = Instant::clock::now() + (answer ? lifetime : lifetime / kSoonerAfterFailure);
      if (answer) entry.answer = std::move(answer);
      entry.under_way = false;
      answered.notify_all();
    }
    --workers;
  }

  NameService::Lookup lookup;
  std::chrono::milliseconds lifetime{0};

  std::mutex mutex;  // for all below
  std::condition_variable answered;
  std::map<std::string, Entry> entries;
  std::deque<std::string> queue;
  int workers = 0;
};

CachedLookup::CachedLookup(NameService::Lookup lookup, std::chrono::milliseconds lifetime)
    : state_(std::make_shared<State>()) {
  state_->lookup = std::move(lookup);
  state_->lifetime = lifetime;
}

std::map<std::string, GroupNames> CachedLookup::Answers(const std::set<std::string>& names,
                                                        Instant deadline) {
  State& state = *state_;
  std::unique_lock lock(state.mutex);
  std::erase_if(state.entries, [&](const auto& item) {
    return !item.second.under_way && !names.contains(item.first);
  });
  std::vector<const State::Entry*> awaited;
  for (const std::string& name : names) {
    const auto [found, added] = state.entries.try_emplace(name);
    State::Entry& entry = found->second;
    if (added) awaited.push_back(&entry);
    if (entry.under_way || Instant::clock::now() < entry.due) continue;
    entry.under_way = true;
    added ? state.queue.push_front(name) : state.queue.push_back(name);
  }
  for (auto waiting = state.queue.size(); waiting > 0 && state.workers < kMostLookupsAtOnce;
       --waiting) {
    try {
      std::thread(&State::Work, state_).detach();
    } catch (const std::system_error&) {
      break;  // the names stay in the queue for the next call
    }
    ++state.workers;
  }
  state.answered.wait_until(
      lock, deadline, [&] { return std::ranges::none_of(awaited, &State::Entry::under_way); });

  std::map<std::string, GroupNames> answers;
  for (const std::string& name : names) {
    if (const auto& answer = state.entries.at(name).answer) answers.emplace(name, *answer);
  }
  return answers;
}

}  // namespace giveway::cluster
