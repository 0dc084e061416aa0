package io.giveway.spark;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Named values on their way to or from the agent (as JSON) or an executor (serialized). Only the
 * JDK's own types travel, so neither end needs this jar in its RPC class loader.
 */
final class Message {
  final Map<Object, Object> values = new LinkedHashMap<>();

  static Message of(Object map) {
    Message message = new Message();
    message.values.putAll((Map<?, ?>) map);
    return message;
  }

  Message with(String key, Object value) {
    values.put(key, plain(value));
    return this;
  }

  Object get(String key) {
    return values.get(key);
  }

  boolean is(String key) {
    return Boolean.TRUE.equals(get(key));
  }

  long number(String key) {
    return get(key) == null ? 0 : ((Number) get(key)).longValue();
  }

  String text(String key) {
    return get(key) == null ? "" : (String) get(key);
  }

  /** Empty if the key is absent. */
  Message part(String key) {
    return get(key) == null ? new Message() : of(get(key));
  }

  List<Message> list(String key) {
    List<Message> items = new ArrayList<>();
    if (get(key) != null) ((List<?>) get(key)).forEach(item -> items.add(of(item)));
    return items;
  }

  /** The items of a list themselves, where `list` gives copies. */
  @SuppressWarnings("unchecked")
  List<Map<Object, Object>> maps(String key) {
    return (List<Map<Object, Object>>) get(key);
  }

  private static Object plain(Object value) {
    if (value instanceof Message) return ((Message) value).values;
    if (!(value instanceof List)) return value;
    List<Object> items = new ArrayList<>();
    ((List<?>) value).forEach(item -> items.add(plain(item)));
    return items;
  }
}
