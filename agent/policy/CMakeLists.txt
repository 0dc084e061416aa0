giveway_library(giveway_policy
  SOURCES decide.cpp placement.cpp resources.cpp damping/history.cpp damping/payoff.cpp
          damping/thrash_guard.cpp moves/caps.cpp moves/controls.cpp moves/describe.cpp moves/draft.cpp
          moves/handover.cpp moves/leaving_nodes.cpp moves/lending.cpp moves/need.cpp
          moves/planner.cpp moves/preemption.cpp moves/queue.cpp moves/reasons.cpp
          moves/room.cpp moves/shown_demand.cpp moves/under_way.cpp moves/unplanned.cpp
          moves/victim_rules.cpp moves/victims.cpp shares/division.cpp shares/tree.cpp
          state/build.cpp state/cluster.cpp state/price.cpp state/share_trees.cpp state/users.cpp)
