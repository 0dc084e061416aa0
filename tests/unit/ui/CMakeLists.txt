giveway_test(ui_test SOURCES history_test.cpp ui_test.cpp usage_test.cpp LINKS giveway_ui)
