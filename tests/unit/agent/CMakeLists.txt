giveway_test(agent_test
  SOURCES agent_test.cpp board_test.cpp crowd_test.cpp election_test.cpp fake_server.cpp
          hadoop_conf_test.cpp
          rest_test.cpp service_test.cpp spark_ui_test.cpp standalone_test.cpp
          switch_on_test.cpp wake_list_test.cpp
          yarn_test.cpp yarn_view_test.cpp
  LINKS giveway_runtime giveway_setup)
