// Plain data to and from JSON. A struct takes part by naming its fields once:
//
//   static void Fields(auto& self, auto&& field) { field("id", self.id); ... }
//
// and an enum by a function `EnumNames(Enum)` beside it, which lists its values' names in order.
// A missing member keeps the field's default and an unknown one is ignored, so formats can grow.
// Durations are whole milliseconds.
#pragma once

#include <algorithm>
#include <chrono>
#include <concepts>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "common/json.h"

namespace giveway::json {

template <typename T, template <typename...> typename Template>
inline constexpr bool kIsA = false;
template <template <typename...> typename Template, typename... Args>
inline constexpr bool kIsA<Template<Args...>, Template> = true;

template <typename T>
void Write(Writer& out, const T& value) {
  if constexpr (std::same_as<T, bool>) {
    out.Bool(value);
  } else if constexpr (std::integral<T>) {
    out.Int(value);
  } else if constexpr (std::floating_point<T>) {
    out.Number(value);
  } else if constexpr (std::same_as<T, std::string>) {
    out.Text(value);
  } else if constexpr (std::same_as<T, std::chrono::milliseconds>) {
    out.Int(value.count());
  } else if constexpr (std::is_enum_v<T>) {
    out.Text(EnumNames(value).at(static_cast<std::size_t>(value)));
  } else if constexpr (kIsA<T, std::optional>) {
    if (value) return Write(out, *value);
    out.Null();
  } else if constexpr (kIsA<T, std::vector>) {
    out.BeginArray();
    for (const auto& item : value) Write(out, item);
    out.EndArray();
  } else if constexpr (kIsA<T, std::map>) {
    out.BeginObject();
    for (const auto& [key, item] : value) Write(out.Key(key), item);
    out.EndObject();
  } else {
    out.BeginObject();
    T::Fields(value, [&](const char* name, const auto& field) { Write(out.Key(name), field); });
    out.EndObject();
  }
}

template <typename T>
void Read(const View& in, T& value) {
  if constexpr (std::same_as<T, bool>) {
    value = in.Bool();
  } else if constexpr (std::integral<T>) {
    if (!std::in_range<T>(in.Int())) in.Refuse("in range");
    value = static_cast<T>(in.Int());
  } else if constexpr (std::floating_point<T>) {
    value = in.Number();
  } else if constexpr (std::same_as<T, std::string>) {
    value = in.Text();
  } else if constexpr (std::same_as<T, std::chrono::milliseconds>) {
    value = T(in.Int());
  } else if constexpr (std::is_enum_v<T>) {
    const auto names = EnumNames(value);
    const auto found = std::find(names.begin(), names.end(), in.Text());
    if (found == names.end()) in.Refuse("a known value");
    value = static_cast<T>(found - names.begin());
  } else if constexpr (kIsA<T, std::optional>) {
    value.reset();
    if (in.Exists()) Read(in, value.emplace(typename T::value_type{}));
  } else if constexpr (kIsA<T, std::vector>) {
    value.clear();
    for (const View& item : in.Items()) Read(item, value.emplace_back());
  } else if constexpr (kIsA<T, std::map>) {
    value.clear();
    for (const auto& [key, item] : in.Members()) Read(item, value[std::string(key)]);
  } else {
    T::Fields(value, [&](const char* name, auto& field) {
      if (const View member = in[name]; member.Exists()) Read(member, field);
    });
  }
}

template <typename T>
[[nodiscard]] std::string Encode(const T& value, Writer::Style style = Writer::Style::kCompact) {
  Writer out(style);
  Write(out, value);
  return out.Finish();
}

template <typename T>
[[nodiscard]] Result<T> Decode(std::string_view text) {
  T value{};
  const auto parsed = Parse(text, [&](const View& root) { Read(root, value); });
  if (!parsed) return ErrorOf(parsed);
  return value;
}

}  // namespace giveway::json
