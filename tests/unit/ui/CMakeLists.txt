giveway_test(ui_test SOURCES ui_test.cpp LINKS giveway_ui)
