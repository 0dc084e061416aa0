// For LD_PRELOAD. Files beneath $SLOW_DISK act as if they were not in the page cache and their
// disk did not answer, for as long as $SLOW_DISK/hung exists. While $SLOW_DISK/failing
// does, reading them fails.
#include <dlfcn.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <string>
#include <string_view>

namespace {

bool DiskIs(const char* state, int descriptor) {
  const std::string disk = std::getenv("SLOW_DISK");
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  std::array<char, 4096> path{};
  return readlink(link.c_str(), path.data(), path.size() - 1) > 0 &&
         std::string_view(path.data()).starts_with(disk) &&
         access((disk + '/' + state).c_str(), F_OK) == 0;
}

void AwaitDisk(int descriptor) {
  while (DiskIs("hung", descriptor)) usleep(10'000);
}

}  // namespace

ssize_t preadv2(int file, const iovec* pieces, int count, off_t offset, int flags) {
  if (DiskIs("failing", file)) {
    errno = EIO;
    return -1;
  }
  if ((flags & RWF_NOWAIT) != 0 && DiskIs("hung", file)) {
    errno = EAGAIN;
    return -1;
  }
  AwaitDisk(file);
  const auto real = reinterpret_cast<decltype(&preadv2)>(dlsym(RTLD_NEXT, "preadv2"));
  return real(file, pieces, count, offset, flags);
}

ssize_t sendfile(int socket, int file, off_t* offset, size_t count) noexcept {
  AwaitDisk(file);
  const auto real = reinterpret_cast<decltype(&sendfile)>(dlsym(RTLD_NEXT, "sendfile"));
  return real(socket, file, offset, count);
}
