giveway_test(config_test SOURCES config_test.cpp rules_test.cpp warnings_test.cpp LINKS giveway_config)
