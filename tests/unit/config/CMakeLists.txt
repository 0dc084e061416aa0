giveway_test(config_test SOURCES config_test.cpp LINKS giveway_config)
