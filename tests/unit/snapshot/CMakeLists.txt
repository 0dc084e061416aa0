giveway_test(snapshot_test SOURCES queues_test.cpp unix_groups_test.cpp LINKS giveway_snapshot)
