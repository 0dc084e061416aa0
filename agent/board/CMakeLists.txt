find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)

giveway_library(giveway_board
  SOURCES control.cpp open.cpp record.cpp directory/controls.cpp directory/directory.cpp
          directory/election.cpp directory/folder.cpp directory/listing.cpp
          etcd/gateway.cpp etcd/relay.cpp etcd/store.cpp etcd/watch.cpp leases/feed.cpp
          leases/store.cpp store/ageing.cpp store/election.cpp store/keys.cpp store/marker.cpp
          store/packing.cpp store/session.cpp store/store_board.cpp store/watch_cache.cpp
  LINKS giveway_config giveway_http giveway_kube OpenSSL::Crypto ZLIB::ZLIB)
