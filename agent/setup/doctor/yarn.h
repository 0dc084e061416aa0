// What YARN's own settings say about its NodeManagers' shuffle service.
#pragma once

#include <string>
#include <vector>

#include "agent/setup/doctor/site.h"

namespace giveway::doctor {

// At the end of the file, because the last mention counts.
[[nodiscard]] Commands AddHadoopProperty(const std::filesystem::path& file, std::string_view key,
                                         std::string_view value);

// Sets site.hadoop, or reports why it cannot.
void ReadHadoopSettings(Site& site, Findings& findings);

// A NodeManager starts no executor unless it has the auxiliary service that Spark names. True if
// that is Giveway's, or will be after the fix.
[[nodiscard]] bool CheckAuxiliaryService(const Site& site, Findings& findings);

[[nodiscard]] std::vector<std::string> NodeManagerDirs(const Site& site);
[[nodiscard]] std::string YarnSocket(const Site& site);

}  // namespace giveway::doctor
