find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)

# The configuration checks a board's address.
giveway_library(giveway_board_address SOURCES address.cpp LINKS giveway_common)

giveway_library(giveway_board
  SOURCES ageing.cpp directory.cpp etcd_gateway.cpp etcd_relay.cpp etcd_store.cpp
          etcd_watch.cpp folder.cpp folder_election.cpp inbox.cpp lease_feed.cpp lease_store.cpp
          open.cpp packing.cpp record.cpp store_board.cpp
  LINKS giveway_board_address giveway_http giveway_kube giveway_policy OpenSSL::Crypto ZLIB::ZLIB)
