giveway_test(board_contract_test SOURCES contract_test.cpp LINKS giveway_board giveway_config)
giveway_test(board_store_test SOURCES relay_test.cpp store_test.cpp LINKS giveway_board)
