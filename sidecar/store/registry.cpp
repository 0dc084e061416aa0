#include "sidecar/store/registry.h"

namespace giveway::shuffle {
namespace {

// About 200,000 executors with one directory each.
constexpr std::size_t kMaxRegistryBytes = 128 << 20;

std::size_t MemoryOf(const Registration& registration) {
  std::size_t bytes = sizeof(Executor) + registration.application.size() +
                      registration.executor.size() + registration.shuffle_manager.size();
  for (const auto* dirs : {&registration.local_dirs, &registration.real_dirs}) {
    for (const std::string& dir : *dirs) bytes += sizeof(std::string) + dir.size();
  }
  return bytes;
}

}  // namespace

Result<> Registry::Load() {
  const std::scoped_lock locks(write_mutex_, mutex_);
  auto rows = file_.Load();
  if (!rows) return ErrorOf(rows);
  for (Registration& row : *rows) Insert(std::move(row));
  return {};
}

Result<ExecutorPtr> Registry::Put(Registration registration) {
  const std::lock_guard writing(write_mutex_);
  ExecutorPtr replaced = Find(registration.application, registration.executor);
  if (bytes_ + MemoryOf(registration) > kMaxRegistryBytes) {
    return Failure("the registry is at its limit of {} MiB: delete ended applications' directories",
                   kMaxRegistryBytes >> 20);
  }
  if (const auto written = NoteWrite(file_.Put(registration)); !written) return ErrorOf(written);
  const std::lock_guard lock(mutex_);
  if (replaced) Erase(*replaced);
  Insert(std::move(registration));
  return replaced;
}

Result<> Registry::Forget(const std::vector<ExecutorPtr>& executors) {
  const std::lock_guard writing(write_mutex_);
  std::vector<const Registration*> current;
  for (const ExecutorPtr& executor : executors) {
    if (Find(executor->application, executor->executor) == executor) {
      current.push_back(executor.get());
    }
  }
  if (auto written = NoteWrite(file_.Erase(current)); !written) return written;
  const std::lock_guard lock(mutex_);
  for (const Registration* registration : current) Erase(*registration);
  return {};
}

ExecutorPtr Registry::Find(std::string_view application, std::string_view executor) const {
  const std::shared_lock lock(mutex_);
  const auto found = executors_.find({application, executor});
  return found == executors_.end() ? nullptr : found->second;
}

std::vector<ExecutorPtr> Registry::All() const {
  const std::shared_lock lock(mutex_);
  std::vector<ExecutorPtr> all;
  all.reserve(executors_.size());
  for (const auto& [key, executor] : executors_) all.push_back(executor);
  return all;
}

std::string Registry::WriteProblem() const {
  const std::shared_lock lock(mutex_);
  return write_problem_;
}

void Registry::Insert(Registration registration) {
  auto executor = std::make_shared<const Executor>(std::move(registration));
  bytes_ += MemoryOf(*executor);
  const Key key(executor->application, executor->executor);
  executors_.emplace(key, std::move(executor));
}

void Registry::Erase(const Registration& registration) {
  bytes_ -= MemoryOf(registration);
  executors_.erase({registration.application, registration.executor});
}

Result<> Registry::NoteWrite(Result<> written) {
  const std::lock_guard lock(mutex_);
  write_problem_ = written ? "" : written.error().message;
  return written;
}

}  // namespace giveway::shuffle
