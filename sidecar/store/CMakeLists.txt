find_package(SQLite3 REQUIRED)
find_library(SQLITECPP_LIBRARY SQLiteCpp REQUIRED)
find_package(ZLIB REQUIRED)

giveway_library(shuffle_store
  SOURCES block_file.cpp block_store.cpp diagnosis.cpp executor.cpp file_cache.cpp registry.cpp
          registry_file.cpp roots.cpp
  LINKS shuffle_protocol ${SQLITECPP_LIBRARY} SQLite::SQLite3 ZLIB::ZLIB)
