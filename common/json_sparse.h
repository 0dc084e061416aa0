// JSON without the members that have their defaults, which json::Decode puts back. For large
// documents that many must parse.
#pragma once

#include "common/json_fields.h"

namespace giveway::json {

template <typename T>
concept HasFields = requires(const T& value) { T::Fields(value, [](const char*, const auto&) {}); };

// Calls `visit(name, field, the same field of other)`.
template <typename T>
void EachPairOfFields(const T& value, const T& other, const auto& visit) {
  std::vector<const void*> others;
  T::Fields(other, [&](const char*, const auto& field) { others.push_back(&field); });
  auto next = others.begin();
  T::Fields(value, [&]<typename F>(const char* name, const F& field) {
    visit(name, field, *static_cast<const F*>(*next++));
  });
}

template <typename T>
bool MayBeLeftOut(const T& value, const T& by_default) {
  if constexpr (kIsA<T, std::optional>) {
    return !value && !by_default;
  } else if constexpr (kIsA<T, std::vector> || kIsA<T, std::map>) {
    return value.empty() && by_default.empty();
  } else if constexpr (HasFields<T>) {
    bool all = true;
    EachPairOfFields(value, by_default, [&](const char*, const auto& field, const auto& other) {
      all = all && MayBeLeftOut(field, other);
    });
    return all;
  } else {
    return value == by_default;
  }
}

template <typename T>
void WriteSparse(Writer& out, const T& value, const T& by_default = {}) {
  if constexpr (kIsA<T, std::vector>) {
    out.BeginArray();
    for (const auto& item : value) WriteSparse(out, item);
    out.EndArray();
  } else if constexpr (HasFields<T>) {
    out.BeginObject();
    EachPairOfFields(value, by_default,
                     [&](const char* name, const auto& field, const auto& other) {
                       if (!MayBeLeftOut(field, other)) WriteSparse(out.Key(name), field, other);
                     });
    out.EndObject();
  } else {
    Write(out, value);
  }
}

template <typename T>
[[nodiscard]] std::string EncodeSparse(const T& value) {
  Writer out;
  WriteSparse(out, value);
  return out.Finish();
}

}  // namespace giveway::json
