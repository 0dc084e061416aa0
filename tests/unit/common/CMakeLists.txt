giveway_test(common_test
  SOURCES json_test.cpp spark_properties_test.cpp text_test.cpp
  LINKS giveway_common)
