#include "agent/http/client.h"

#include <curl/curl.h>

#include <utility>

#include "common/text.h"

namespace giveway::http {

template <auto kFree>
struct FreeWith {
  void operator()(auto* handle) const { kFree(handle); }
};

namespace {

constexpr std::size_t kMaxReplyBytes = 64 << 20;

using CurlText = std::unique_ptr<char, FreeWith<curl_free>>;

std::string PartOf(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  curl_url_get(url, part, &text, 0);
  const CurlText owned(text);
  return text == nullptr ? "" : text;
}

std::size_t AppendToBody(char* bytes, std::size_t /*one*/, std::size_t count, void* target) {
  auto& body = *static_cast<std::string*>(target);
  if (body.size() + count > kMaxReplyBytes) return 0;
  body.append(bytes, count);
  return count;
}

bool IsLoopback(std::string_view url) {
  return url.starts_with("http://127.") || url.starts_with("http://localhost:");
}

}  // namespace

Result<std::string> BaseUrl(std::string_view typed) {
  std::string text(Trim(typed));
  if (text.find("://") == std::string::npos) text = "http://" + text;
  const std::unique_ptr<CURLU, FreeWith<curl_url_cleanup>> url(curl_url());
  const auto error = curl_url_set(url.get(), CURLUPART_URL, text.c_str(), CURLU_NON_SUPPORT_SCHEME);
  if (error == CURLUE_OK ? !PartOf(url.get(), CURLUPART_USER).empty()
                         : text.find('@') != std::string::npos) {
    return Misuse("an address must not hold a user name or password: other users could read it");
  }
  if (error != CURLUE_OK) {
    return Misuse("'{}' is not an address ({}): write it as http://host:port", typed,
                  curl_url_strerror(error));
  }
  const std::string scheme = PartOf(url.get(), CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") {
    return Misuse("{} is not a web address: give that of the web UI, such as http://{}:8080", text,
                  PartOf(url.get(), CURLUPART_HOST));
  }
  curl_url_set(url.get(), CURLUPART_QUERY, nullptr, 0);
  curl_url_set(url.get(), CURLUPART_FRAGMENT, nullptr, 0);
  text = PartOf(url.get(), CURLUPART_URL);
  return text.substr(0, text.find_last_not_of('/') + 1);
}

std::string Escape(std::string_view text) {
  if (text.empty()) return {};
  return CurlText(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size()))).get();
}

struct Client::State {
  Options options;
  std::unique_ptr<CURLM, FreeWith<curl_multi_cleanup>> multi{curl_multi_init()};
  std::unique_ptr<CURL, FreeWith<curl_easy_cleanup>> easy{curl_easy_init()};
  std::unique_ptr<curl_slist, FreeWith<curl_slist_free_all>> headers;

  Result<Reply> Perform(const std::string& url) {
    Reply reply;
    curl_easy_setopt(easy.get(), CURLOPT_URL, url.c_str());
    curl_easy_setopt(easy.get(), CURLOPT_WRITEDATA, &reply.body);
    // A proxy from the environment must never see the plugin's token.
    curl_easy_setopt(easy.get(), CURLOPT_PROXY, IsLoopback(url) ? "" : nullptr);

    const std::stop_callback wake(options.stop, [this] { curl_multi_wakeup(multi.get()); });
    curl_multi_add_handle(multi.get(), easy.get());
    int running = 1;
    while (curl_multi_perform(multi.get(), &running) == CURLM_OK && running > 0 &&
           !options.stop.stop_requested()) {
      curl_multi_poll(multi.get(), nullptr, 0, 60'000, nullptr);
    }
    const CURLMsg* done = curl_multi_info_read(multi.get(), &running);
    const CURLcode code = done == nullptr ? CURLE_ABORTED_BY_CALLBACK : done->data.result;
    curl_multi_remove_handle(multi.get(), easy.get());

    if (code == CURLE_WRITE_ERROR) {
      return Failure("{} answers with more than {}", url, FormatBytes(kMaxReplyBytes));
    }
    if (code != CURLE_OK) return Failure("cannot reach {}: {}", url, curl_easy_strerror(code));
    curl_easy_getinfo(easy.get(), CURLINFO_RESPONSE_CODE, &reply.status);
    return reply;
  }
};

Client::Client(Options options) : state_(std::make_unique<State>()) {
  state_->options = std::move(options);
  curl_slist* headers = curl_slist_append(nullptr, "Content-Type: application/json");
  headers = curl_slist_append(headers, "Expect:");
  if (const std::string& token = state_->options.bearer_token; !token.empty()) {
    headers = curl_slist_append(headers, ("Authorization: Bearer " + token).c_str());
  }
  state_->headers.reset(headers);

  CURL* easy = state_->easy.get();
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(easy, CURLOPT_USERAGENT, "giveway/" GIVEWAY_VERSION);
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, static_cast<long>(state_->options.timeout.count()));
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, AppendToBody);
}

Client::~Client() = default;

Result<Reply> Client::Get(const std::string& url) {
  curl_easy_setopt(state_->easy.get(), CURLOPT_HTTPGET, 1L);
  return state_->Perform(url);
}

Result<Reply> Client::PostJson(const std::string& url, const std::string& body) {
  curl_easy_setopt(state_->easy.get(), CURLOPT_POSTFIELDS, body.c_str());
  return state_->Perform(url);
}

Result<std::string> Client::Fetch(const std::string& url) {
  auto reply = Get(url);
  if (!reply) return ErrorOf(reply);
  if (reply->status != 200) return Failure("{} answers with HTTP status {}", url, reply->status);
  return std::move(reply->body);
}

}  // namespace giveway::http
