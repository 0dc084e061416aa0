giveway_test(status_test SOURCES history_test.cpp model_test.cpp LINKS giveway_status)
