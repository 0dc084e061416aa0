giveway_executable(fairness_runs
  SOURCES checks.cpp draw.cpp main.cpp observer.cpp ../reasons/check.cpp
  LINKS giveway_sim_model)
add_test(NAME fairness COMMAND fairness_runs 200)
# A user is above their share in executors that nobody else can use, and none suits this application.
add_test(NAME fairness_for_a_misfit COMMAND fairness_runs --seed 2854)
# A user's smaller applications take each of that user's turns.
add_test(NAME fairness_behind_smaller_siblings COMMAND fairness_runs --seed 8737)
# An application gives up its last executor after it was refused a second one.
add_test(NAME reason_after_the_last_executor COMMAND fairness_runs --seed 1992)
# A drain is promised and called off in one decision.
add_test(NAME reason_after_a_recall COMMAND fairness_runs --seed 2392)
add_test(NAME fairness_with_agents COMMAND fairness_runs --agents 6)
set_tests_properties(fairness fairness_with_agents PROPERTIES TIMEOUT 600)
