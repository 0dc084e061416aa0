giveway_test(policy_test
  SOURCES controls_test.cpp elastic_test.cpp handover_test.cpp leaving_nodes_test.cpp lending_test.cpp
          manager_test.cpp moves_test.cpp price_test.cpp shares_test.cpp users_test.cpp warm_test.cpp
  LINKS giveway_policy)
