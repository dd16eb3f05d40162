#include "push/http.h"

#include "base/units.h"
#include "os/library.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

enum { REPLY_SIZE_LIMIT = 2048 };

struct libcurl {
    __typeof__(curl_global_init) *curl_global_init;
    __typeof__(curl_easy_init) *curl_easy_init;
    __typeof__(curl_easy_cleanup) *curl_easy_cleanup;
    __typeof__(curl_easy_setopt) *curl_easy_setopt;
    __typeof__(curl_easy_perform) *curl_easy_perform;
    __typeof__(curl_easy_getinfo) *curl_easy_getinfo;
    __typeof__(curl_easy_strerror) *curl_easy_strerror;
    __typeof__(curl_slist_append) *curl_slist_append;
    __typeof__(curl_slist_free_all) *curl_slist_free_all;
};

struct http_client {
    struct libcurl curl;
    struct http_options options;
    CURL *handle; /* keeps the connection between requests */
    char reason[CURL_ERROR_SIZE];
};

#define SET(client, option, value) (client)->curl.curl_easy_setopt((client)->handle, option, value)

static bool load(struct libcurl *curl, struct error *error) {
    static const struct library_function functions[] = {
        LIBRARY_FUNCTION(struct libcurl, curl_global_init),
        LIBRARY_FUNCTION(struct libcurl, curl_easy_init),
        LIBRARY_FUNCTION(struct libcurl, curl_easy_cleanup),
        LIBRARY_FUNCTION(struct libcurl, curl_easy_setopt),
        LIBRARY_FUNCTION(struct libcurl, curl_easy_perform),
        LIBRARY_FUNCTION(struct libcurl, curl_easy_getinfo),
        LIBRARY_FUNCTION(struct libcurl, curl_easy_strerror),
        LIBRARY_FUNCTION(struct libcurl, curl_slist_append),
        LIBRARY_FUNCTION(struct libcurl, curl_slist_free_all),
    };
    return library_load("libcurl.so.4", "libcurl4", functions, COUNT_OF(functions), curl, error);
}

static size_t take_body(char *bytes, size_t size, size_t count, void *context) {
    struct buffer *body = context;
    buffer_append(body, bytes, MIN_OF(size * count, REPLY_SIZE_LIMIT - body->count));
    return size * count;
}

static int check_progress(void *context, curl_off_t to_receive, curl_off_t received,
                          curl_off_t to_send, curl_off_t sent) {
    const struct http_options *options = context;
    return options->is_cancelled(options->context);
}

static void configure(struct http_client *client) {
    SET(client, CURLOPT_URL, client->options.url);
    SET(client, CURLOPT_USERAGENT, "perch/" PERCH_VERSION);
    SET(client, CURLOPT_NOSIGNAL, 1L);
    SET(client, CURLOPT_TIMEOUT_MS, (long)MAX_OF(client->options.timeout / MILLISECOND, 1));
    SET(client, CURLOPT_ERRORBUFFER, client->reason);
    SET(client, CURLOPT_WRITEFUNCTION, take_body);
    SET(client, CURLOPT_XFERINFOFUNCTION, check_progress);
    SET(client, CURLOPT_XFERINFODATA, &client->options);
    SET(client, CURLOPT_NOPROGRESS, 0L);
    if (client->options.ca_file) {
        SET(client, CURLOPT_CAINFO, client->options.ca_file);
        SET(client, CURLOPT_CAPATH, (const char *)NULL);
    }
}

struct http_client *http_client_new(const struct http_options *options, struct error *error) {
    struct http_client *client = xcalloc(1, sizeof *client);
    client->options = *options;
    if (load(&client->curl, error)) {
        if (client->curl.curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK &&
            (client->handle = client->curl.curl_easy_init())) {
            configure(client);
            return client;
        }
        error_fill(error, 0, false, "libcurl does not start");
    }
    free(client);
    return NULL;
}

void http_client_free(struct http_client *client) {
    if (client)
        client->curl.curl_easy_cleanup(client->handle);
    free(client);
}

static void describe_reply(const struct http_client *client, struct http_reply *reply) {
    long status = 0;
    curl_off_t seconds = 0;
    client->curl.curl_easy_getinfo(client->handle, CURLINFO_RESPONSE_CODE, &status);
    client->curl.curl_easy_getinfo(client->handle, CURLINFO_RETRY_AFTER, &seconds);
    reply->status = (int)status;
    reply->retry_after = seconds > 0 ? (uint64_t)MIN_OF(seconds, INT32_MAX) * SECOND : 0;
}

bool http_post(struct http_client *client, const string_vec *headers, const struct buffer *body,
               struct http_reply *reply, struct error *error) {
    struct curl_slist *list = client->curl.curl_slist_append(NULL, "Expect:");
    vec_each (header, headers)
        list = client->curl.curl_slist_append(list, *header);
    reply->body.count = 0;
    *client->reason = '\0';
    SET(client, CURLOPT_HTTPHEADER, list);
    SET(client, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->count);
    SET(client, CURLOPT_POSTFIELDS, body->items);
    SET(client, CURLOPT_WRITEDATA, &reply->body);
    CURLcode code = client->curl.curl_easy_perform(client->handle);
    client->curl.curl_slist_free_all(list);
    describe_reply(client, reply);
    /* Once a final status is in, the request's fate is known, whatever became of the rest. */
    return code == CURLE_OK || reply->status >= 200 ||
           error_set(error, "%s",
                     *client->reason ? client->reason : client->curl.curl_easy_strerror(code));
}
