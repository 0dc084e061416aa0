find_package(SQLite3 REQUIRED)
find_library(SQLITECPP_LIBRARY SQLiteCpp REQUIRED)

# Part of the page's library, since each further target costs a minute of compiling and linting.
target_sources(giveway_ui PRIVATE api.cpp applications.cpp chart.cpp csv.cpp database.cpp frames.cpp
  loans.cpp moments.cpp reading_writer.cpp reclaims.cpp recorder.cpp store.cpp timeline.cpp usage.cpp
  waits.cpp why.cpp)
target_link_libraries(giveway_ui PUBLIC ${SQLITECPP_LIBRARY} SQLite::SQLite3)
