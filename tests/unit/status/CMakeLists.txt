giveway_test(status_test
  SOURCES cordon_test.cpp model_test.cpp sentences_test.cpp tally_test.cpp LINKS giveway_status)
