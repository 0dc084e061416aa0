// Commands for an operator to paste. They use sudo where the present user lacks the rights.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace giveway::doctor {

using Commands = std::vector<std::string>;

[[nodiscard]] Commands operator+(Commands first, const Commands& second);

// One line, in which each word is data whatever it holds.
[[nodiscard]] std::string Words(const std::vector<std::string>& words);

[[nodiscard]] std::string AsRoot(const std::vector<std::string>& words);
[[nodiscard]] std::string AsUser(uid_t user, const std::vector<std::string>& words);
// As root, unless `path` is the present user's own.
[[nodiscard]] std::string AsOwnerOf(const std::filesystem::path& path,
                                    const std::vector<std::string>& words);

// These make the file and its folder if they are missing, and begin on a line of their own.
[[nodiscard]] Commands AppendOutput(const std::filesystem::path& file, const std::string& command);
[[nodiscard]] Commands AppendLines(const std::filesystem::path& file,
                                   std::vector<std::string> lines);

// `pattern` is for sed, with | as its delimiter; the rest is plain text.
[[nodiscard]] Commands Substitute(const std::filesystem::path& file, const std::string& pattern,
                                  std::string_view replacement);
[[nodiscard]] Commands InsertBefore(const std::filesystem::path& file, const std::string& pattern,
                                    std::string_view line);
[[nodiscard]] std::string LiteralPattern(std::string_view text);

// For what only a person can know. Opens the user's editor at that line.
[[nodiscard]] Commands EditLine(const std::filesystem::path& file, long line);
// At the first line outside a comment that holds `text`.
[[nodiscard]] Commands EditAt(const std::filesystem::path& file, std::string_view text);

}  // namespace giveway::doctor
