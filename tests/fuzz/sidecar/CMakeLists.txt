# Always compiled, so that it cannot rot. `scripts/test fuzz` links and runs it.
add_library(decoder_fuzz_target OBJECT decoders.cpp)
target_link_libraries(decoder_fuzz_target PUBLIC shuffle_security)

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  giveway_executable(decoder_fuzzer LINKS decoder_fuzz_target)
  target_link_options(decoder_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
