#include "sidecar/store/diagnosis.h"

#include <zlib.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <functional>
#include <span>
#include <vector>

namespace giveway::shuffle {
namespace {

// Takes the next bytes, and returns the checksum of all so far.
using RunningChecksum = std::function<std::uint32_t(std::span<const char>)>;

RunningChecksum FromZlib(uLong (*update)(uLong, const Bytef*, z_size_t)) {
  return [update, sum = update(0, nullptr, 0)](std::span<const char> bytes) mutable {
    sum = update(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    return static_cast<std::uint32_t>(sum);
  };
}

RunningChecksum ChecksumNamed(std::string_view algorithm) {
  if (algorithm == "ADLER32") return FromZlib(adler32_z);
  if (algorithm == "CRC32") return FromZlib(crc32_z);
  if (algorithm != "CRC32C") return nullptr;
  using Crc32c = boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true>;
  return [crc = Crc32c()](std::span<const char> bytes) mutable {
    crc.process_bytes(bytes.data(), bytes.size());
    return static_cast<std::uint32_t>(crc.checksum());
  };
}

Outcome<std::int64_t> Recompute(const Extent& extent, const RunningChecksum& checksum) {
  std::vector<char> buffer(64 << 10);
  std::int64_t done = 0;
  while (true) {
    const auto size = static_cast<std::size_t>(std::min(extent.size - done, std::ssize(buffer)));
    const std::span piece(buffer.data(), size);
    const auto read = extent.file->data.Read(extent.offset + done, piece, DiskWait::kAllowed);
    if (!read) return FaultOf(read);
    const std::int64_t sum = checksum(piece);
    done += std::ssize(piece);
    if (done == extent.size) return sum;
  }
}

}  // namespace

Result<CorruptionCause> Diagnose(BlockStore& store, const Executor& executor,
                                 const DiagnoseCorruption& request) {
  const BlockId& block = request.block;
  if (const auto index = store.OpenFile(executor, MapFileName(block, "index")); !index) {
    return Failure("{}", index.error().message);
  }
  const RunningChecksum checksum = ChecksumNamed(request.algorithm);
  if (!checksum) return CorruptionCause::kUnsupportedAlgorithm;

  const auto sums =
      store.OpenFile(executor, MapFileName(block, fmt::format("checksum.{}", request.algorithm)));
  const auto file = store.FileOf(executor, block, DiskWait::kAllowed);
  if (!sums || !file) return CorruptionCause::kUnknown;
  const auto extent = Locate(*file, block, DiskWait::kAllowed);
  if (!extent) return CorruptionCause::kUnknown;
  const auto stored = sums->ReadNumber(block.first, DiskWait::kAllowed);
  const auto recomputed = Recompute(*extent, checksum);
  if (!stored || !recomputed) return CorruptionCause::kUnknown;
  if (*stored != *recomputed) return CorruptionCause::kDisk;
  return *stored == request.checksum ? CorruptionCause::kChecksumsMatch : CorruptionCause::kNetwork;
}

}  // namespace giveway::shuffle
