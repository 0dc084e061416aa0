// What holds for single decisions. Their inputs are taken from runs of random clusters, so they
// come with drains under way, starting executors, dead agents and memories.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "agent/sim/model/simulation.h"
#include "common/json_fields.h"
#include "tests/property/policy/generate.h"
#include "tests/property/policy/limits.h"
#include "tests/property/reasons/check.h"

namespace giveway::sim {
namespace {

using policy::Application;
using policy::Snapshot;

struct Moment {
  policy::Settings settings;
  Snapshot snapshot;
  policy::Memory memory;

  [[nodiscard]] policy::Decision Decision() const {
    return Decide(settings, snapshot, memory).decision;
  }

  static void Fields(auto& self, auto&& field) {
    field("settings", self.settings);
    field("snapshot", self.snapshot);
    field("memory", self.memory);
  }
};

// On moments in which something is drained or called off.
void ForAllMoments(const std::function<void(Moment, const policy::Decision&)>& property) {
  int moments = 0;
  ForAll(Cases(150), [&] {
    Scenario scenario = DrawScenario();
    DrawPhases(scenario);
    scenario.duration = kCalmFrom;
    std::vector<Moment> found;
    const auto record = [&](const auto& settings, const auto& snapshot, const auto& memory) {
      policy::Decided decided = policy::Decide(settings, snapshot, memory);
      if (!decided.decision.drains.empty() || !decided.decision.recalls.empty()) {
        found.push_back({settings, snapshot, memory});
      }
      return decided;
    };
    std::ignore =
        Simulate(scenario, Sharing::kGiveway, {.agents = {.rules = {record}}, .samples = 1});
    for (std::size_t i = 0; i < found.size(); i += found.size() / 5 + 1, ++moments) {
      property(found[i], found[i].Decision());
    }
  });
  EXPECT_GT(moments, Cases(200)) << "the clusters are too tame to prove anything";
}

void RequireOf(const Moment& moment, bool condition, const std::string& otherwise) {
  if (!condition) {
    Require(false,
            otherwise + "\n" + json::Encode(moment) + "\n" + json::Encode(moment.Decision()));
  }
}

auto& ById(auto& items, const std::string& id) {
  return *std::find_if(items.begin(), items.end(), [&](const auto& item) { return item.id == id; });
}

policy::Executor& VictimOf(const auto& action, Snapshot& snapshot) {
  return ById(ById(snapshot.applications, action.application).executors, action.executor);
}

void Carry(const policy::Decision& decision, Snapshot& snapshot) {
  for (const policy::Recall& recall : decision.recalls) VictimOf(recall, snapshot).draining.reset();
  for (const policy::Drain& drain : decision.drains) {
    VictimOf(drain, snapshot).draining = {.beneficiary = drain.beneficiary, .recallable = true};
  }
}

Snapshot OnceDrained(const policy::Decision& decision, Snapshot snapshot) {
  Carry(decision, snapshot);
  for (Application& application : snapshot.applications) {
    std::erase_if(application.executors, [](const auto& executor) { return executor.draining; });
  }
  return snapshot;
}

policy::Resources RoomOn(const policy::Node& node, const Snapshot& snapshot) {
  policy::Resources room = node.capacity;
  room -= node.other_load;
  for (const Application& application : snapshot.applications) {
    for (const policy::Executor& executor : application.executors) {
      if (executor.node == node.id) room -= executor.size;
    }
  }
  return room;
}

void RequireAnyOrder(Moment moment, const policy::Decision& decision) {
  std::mt19937 chance(moment.snapshot.now.count());
  const auto shuffle = [&](auto& items) { std::shuffle(items.begin(), items.end(), chance); };
  shuffle(moment.snapshot.nodes);
  shuffle(moment.snapshot.applications);
  for (Application& application : moment.snapshot.applications) {
    shuffle(application.executors);
    shuffle(application.allowed_nodes);
  }
  RequireOf(moment, json::Encode(moment.Decision()) == json::Encode(decision), "the plan changed");
}

TEST(Decisions, DoNotDependOnTheOrderOfTheInput) { ForAllMoments(RequireAnyOrder); }

TEST(Decisions, ReplayExactlyFromTheirRecord) {
  ForAllMoments([](const Moment& moment, const policy::Decision& decision) {
    const auto replayed = json::Decode<Moment>(json::Encode(moment));
    RequireOf(moment, replayed && json::Encode(replayed->Decision()) == json::Encode(decision),
              "the replay differs");
  });
}

void RequireBeneficiariesThatFit(const Moment& moment, const policy::Decision& decision) {
  const Snapshot after = OnceDrained(decision, moment.snapshot);

  for (const policy::Drain& drain : decision.drains) {
    if (drain.reason == policy::Reason::kOverLimit || drain.reason == policy::Reason::kHeadroom ||
        drain.node_leaves) {
      continue;
    }
    RequireOf(moment, !drain.beneficiary.empty(), "a drain for nobody");
    const Application& taker = ById(after.applications, drain.beneficiary);
    policy::Resources size = taker.executor_size;
    size.millicores = std::max<std::int64_t>(size.millicores, 1000);
    const auto& allowed = taker.allowed_nodes;
    const bool fits = std::any_of(after.nodes.begin(), after.nodes.end(), [&](const auto& node) {
      return size.FitsIn(RoomOn(node, after)) &&
             (allowed.empty() || std::count(allowed.begin(), allowed.end(), node.id) > 0) &&
             Limits(moment.settings, after, node).Admit(taker.consumer, size.millicores);
    });
    RequireOf(moment, fits, drain.beneficiary + " would not fit");
  }
}

TEST(Decisions, DrainOnlyForABeneficiaryThatThenFits) {
  ForAllMoments(RequireBeneficiariesThatFit);
}

TEST(Decisions, UseALeavingNodeForNothingAndSaveItsData) {
  int saved = 0;
  ForAllMoments([&](Moment moment, const policy::Decision&) {
    DrawLeavingNodes(moment.settings, moment.snapshot);
    const policy::Decision decision = moment.Decision();
    RequireAnyOrder(moment, decision);
    RequireBeneficiariesThatFit(moment, decision);
    const auto leaves = [&](const std::string& id) {
      return ById(moment.snapshot.nodes, id).leaving;
    };
    for (const policy::Drain& drain : decision.drains) {
      RequireOf(moment, drain.node_leaves == leaves(drain.node), "a drain for useless room");
      if (!drain.node_leaves) continue;
      ++saved;
      RequireOf(moment, moment.settings.elastic && drain.beneficiary.empty(), "it is not wanted");
      RequireOf(moment, drain.price.parked_bytes == 0 && !drain.may_lose, "its data is not safe");
    }
    Snapshot after = moment.snapshot;
    Carry(decision, after);
    for (const policy::Standing& standing : decision.standings) {
      const Application& owner = ById(moment.snapshot.applications, standing.application);
      for (const policy::Executor& before : owner.executors) {
        if (!leaves(before.node) || !owner.fixed.empty() || !owner.wanted) continue;
        const auto& mark = ById(ById(after.applications, owner.id).executors, before.id).draining;
        RequireOf(moment, !mark || !mark->recallable || mark->beneficiary.empty(), "it goes on");
        const bool may_go = before.facts && before.facts->pinned.empty() && !before.draining;
        RequireOf(moment, mark || !may_go || !moment.settings.elastic, "it is not drained");
        RequireOf(moment, !standing.borrowed_slots.contains(before.id), "it borrows slots");
      }
    }
  });
  EXPECT_GT(saved, 0);
}

TEST(Decisions, PromiseNoMoreThanThereIs) {
  ForAllMoments([](const Moment& moment, const policy::Decision& decision) {
    const Snapshot after = OnceDrained(decision, moment.snapshot);
    policy::Resources promised;
    for (const policy::Standing& standing : decision.standings) {
      const Application& application = ById(after.applications, standing.application);
      for (auto count = std::ssize(application.executors); count < standing.target; ++count) {
        promised += application.executor_size;
        const auto admits = [&](const policy::Node& node) {
          return Limits(moment.settings, after, node)
              .Admit(application.consumer, application.executor_size.millicores *
                                               (moment.settings.groups.empty()
                                                    ? count + 1 - std::ssize(application.executors)
                                                    : 1));
        };
        RequireOf(moment, std::any_of(after.nodes.begin(), after.nodes.end(), admits),
                  application.id + " would pass a limit");
      }
    }
    policy::Resources room;
    for (const policy::Node& node : after.nodes) room += RoomOn(node, after);
    RequireOf(moment, promised.FitsIn(room), "the targets do not fit");
  });
}

TEST(Decisions, AddNoDrainForANeedThatIsBeingMet) {
  ForAllMoments([](Moment moment, const policy::Decision& decision) {
    // With its demand cut to what is on its way, a beneficiary has no further need.
    Carry(decision, moment.snapshot);
    std::map<std::string, int> drains_for;
    for (const policy::Drain& drain : decision.drains) drains_for[drain.beneficiary] = 1;
    drains_for.erase("");
    for (const auto& [id, count] : drains_for) {
      Application& taker = ById(moment.snapshot.applications, id);
      taker.wanted = count + std::count_if(taker.executors.begin(), taker.executors.end(),
                                           [](const auto& executor) { return !executor.draining; });
      moment.memory.applications.erase(id);
    }
    for (const policy::Drain& drain : moment.Decision().drains) {
      RequireOf(moment,
                !drains_for.contains(drain.beneficiary) || !moment.Decision().recalls.empty(),
                "a second drain for " + drain.beneficiary);
    }
  });
}

TEST(Decisions, IgnoreConsumersWithoutDemand) {
  ForAllMoments([](Moment moment, const policy::Decision& decision) {
    for (const char* path : {"a/asleep", "asleep"}) {
      moment.settings.consumers[path];
      moment.settings.ungrouped.shares[path] = {.weight = 50'000, .min = {{"cores", 8000}}};
      moment.snapshot.applications.push_back({.id = std::string("z-") + path,
                                              .consumer = path,
                                              .submitted_ms = 100,
                                              .executor_size = {.millicores = 1000},
                                              .wanted = 0});
    }
    policy::Decision diluted = moment.Decision();
    diluted.standings.resize(decision.standings.size());
    RequireOf(moment, json::Encode(diluted) == json::Encode(decision), "the plan changed");
  });
}

TEST(Decisions, DoNothingOnStaleData) {
  ForAllMoments([](Moment moment, const policy::Decision&) {
    moment.snapshot.stale = "the manager is silent";
    const policy::Decision decision = moment.Decision();
    const bool capped = std::any_of(decision.standings.begin(), decision.standings.end(),
                                    [](const policy::Standing& standing) { return standing.cap; });
    RequireOf(moment, decision.drains.empty() && !capped, "it acted");
  });
}

TEST(Decisions, TouchOnlyWhatAnAgentCanAndCapItFirst) {
  ForAllMoments([](Moment moment, const policy::Decision& decision) {
    for (const policy::Standing& standing : decision.standings) {
      const Application& application = ById(moment.snapshot.applications, standing.application);
      const bool drained =
          std::any_of(decision.drains.begin(), decision.drains.end(),
                      [&](const auto& drain) { return drain.application == application.id; });
      RequireOf(moment, application.fixed.empty() || (!drained && !standing.cap), "it is fixed");
      RequireOf(moment, !drained || standing.cap, "a drain without a cap");
      RequireOf(moment, !drained || standing.target >= application.min_executors,
                "below its minimum");
    }
    for (const policy::Drain& drain : decision.drains) {
      const policy::Executor& victim = VictimOf(drain, moment.snapshot);
      RequireOf(moment, victim.facts && victim.facts->pinned.empty() && !victim.draining,
                "it cannot be drained");
      RequireOf(moment, drain.price.lost_bytes == 0 && !drain.may_lose, "a planned loss");
    }
  });
}

// With what the simulator does not play.
void Disturb(Moment& moment) {
  using enum policy::Control::Kind;
  std::vector<Application>& applications = moment.snapshot.applications;
  if (applications.empty()) return;
  Application& one = applications[Draw(0, static_cast<int>(applications.size()) - 1)];
  switch (Draw(0, 5)) {
    case 0:
      return moment.snapshot.controls.push_back({.kind = kPause, .set_by = "root"});
    case 1:
      return moment.snapshot.controls.push_back(
          {kProtect, one.id, static_cast<int>(one.executors.size()), "root"});
    case 2:
      one.held_back = "its queue is full";
      return;
    case 3:
      for (policy::Executor& executor : one.executors) {
        if (executor.facts) executor.facts->pinned = "it runs a receiver";
      }
      return;
    default:
      DrawLeavingNodes(moment.settings, moment.snapshot);
  }
}

TEST(Reasons, AgreeWithTheState) {
  constexpr int kDecisionsPerCheck = 37;
  CauseCounts causes;
  int falsehoods = 0;
  ForAll(Cases(120), [&] {
    Scenario scenario = DrawScenario();
    DrawPhases(scenario);
    scenario.duration = kCalmFrom;
    std::vector<Moment> moments;
    int decisions = 0;
    const auto record = [&](const auto& settings, const auto& snapshot, const auto& memory) {
      if (++decisions % kDecisionsPerCheck == 0) moments.push_back({settings, snapshot, memory});
      return policy::Decide(settings, snapshot, memory);
    };
    std::ignore =
        Simulate(scenario, Sharing::kGiveway, {.agents = {.rules = {record}}, .samples = 1});
    for (std::size_t i = 3; i < moments.size(); i += 4) Disturb(moments[i]);
    ReasonCheck check;
    for (const Moment& moment : moments) {
      const std::string wrong = check.FindFalsehood(
          {.settings = moment.settings, .snapshot = moment.snapshot}, moment.Decision());
      // The moment is a whole counter-example, and shrinking its run would take minutes.
      if (!wrong.empty() && ++falsehoods <= 5)
        ADD_FAILURE() << wrong << "\n" << json::Encode(moment);
    }
    AddCauses(check.Causes(), causes);
  });
  PrintCauses(causes);
  EXPECT_GE(causes.size(), 10) << "the clusters are too tame to prove anything";
}

}  // namespace
}  // namespace giveway::sim
