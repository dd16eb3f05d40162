#include "push/server.h"

#include "base/text.h"
#include "os/file.h"
#include "push/credentials.h"
#include "push/http.h"

#include <ctype.h>

#define PUSH_PATH "/push.v1.PusherService/Push"

enum { TENANT_LIMIT = 150, CA_SIZE_LIMIT = 16 << 20 };

struct server {
    const struct push_options *options;
    char *name, *url, *destination;
    struct credentials credentials;
    struct http_client *client;
};

static bool has_blanks(const char *text) {
    while (*text && !isspace((unsigned char)*text) && !iscntrl((unsigned char)*text))
        text++;
    return *text;
}

/* No error quotes the URL, in case it has a secret in it. */
static bool take_url(struct server *server, const char *url, struct error *error) {
    if (!text_starts_with(url, "http://") && !text_starts_with(url, "https://"))
        return error_usage(error, "the URL to push to must begin with http:// or https://");
    const char *host = strstr(url, "//") + 2;
    size_t host_length = strcspn(host, "/"), length = strlen(url);
    if (strchr(host, '@'))
        return error_usage(error, "anyone can read a password in a URL from the list of processes: "
                                  "use --push-credentials or " PUSH_CREDENTIALS_VARIABLE);
    if (!host_length || *host == ':' || strpbrk(host, "?#") || has_blanks(host))
        return error_usage(error, "the URL to push to must be http[s]://HOST[:PORT][/PATH]");
    while (url[length - 1] == '/')
        length--;
    char *base = xstrndup(url, length);
    server->name = xstrndup(url, (size_t)(host - url) + host_length);
    server->url = xasprintf("%s%s", base, text_ends_with(base, PUSH_PATH) ? "" : PUSH_PATH);
    free(base);
    return true;
}

static bool check_tenant(const char *tenant, struct error *error) {
    bool valid = *tenant && strlen(tenant) <= TENANT_LIMIT && !text_equal(tenant, ".") &&
                 !text_equal(tenant, "..");
    for (const char *next = tenant; *next; next++)
        valid &= isalnum((unsigned char)*next) || strchr("!-_.*'()", *next);
    return valid ||
           error_usage(error, "a tenant is up to %d letters, digits and !-_.*'()", TENANT_LIMIT);
}

static bool check_authorities(const char *path, struct error *error) {
    struct buffer contents = {0};
    bool valid = file_read(path, CA_SIZE_LIMIT, &contents, error) &&
                 (strstr(buffer_text(&contents), "CERTIFICATE-----") ||
                  error_set(error, "%s holds no certificate in PEM form", path));
    vec_free(&contents);
    return valid;
}

static bool take_credentials(struct server *server, struct error *error) {
    const char *file = server->options->credentials_file;
    return (credentials_take_variable(&server->credentials, PUSH_CREDENTIALS_VARIABLE, error) ||
            file) &&
           (!file || credentials_read_file(&server->credentials, file, error));
}

/* `host` may end in a port. A name such as 127.example.org is no address. */
static bool is_loopback(const char *host) {
    return text_equal(host, "localhost") || text_starts_with(host, "localhost:") ||
           text_starts_with(host, "[::1]") ||
           (text_starts_with(host, "127.") && !host[strspn(host, "0123456789.:")]);
}

static void warn_of_plain_text(const struct server *server) {
    if (server->credentials.secret && text_starts_with(server->name, "http://") &&
        !is_loopback(server->name + strlen("http://")))
        server->options->on_note("without https://, the credentials cross the network as they are");
}

struct server *server_open(const struct push_options *options, bool (*is_cancelled)(void *context),
                           void *context, struct error *error) {
    struct server *server = xcalloc(1, sizeof *server);
    server->options = options;
    if (take_url(server, options->url, error) &&
        (!options->tenant || check_tenant(options->tenant, error)) &&
        (!options->ca_file || check_authorities(options->ca_file, error)) &&
        take_credentials(server, error)) {
        struct http_options http = {server->url, options->ca_file, options->timeout, is_cancelled,
                                    context};
        server->client = http_client_new(&http, error);
    }
    if (!server->client) {
        server_free(server);
        return NULL;
    }
    server->destination = xasprintf("%s %s", server->url, options->tenant ? options->tenant : "");
    warn_of_plain_text(server);
    return server;
}

void server_free(struct server *server) {
    if (!server)
        return;
    http_client_free(server->client);
    credentials_free(&server->credentials);
    free(server->name);
    free(server->url);
    free(server->destination);
    free(server);
}

const char *server_name(const struct server *server) {
    return server->name;
}

const char *server_destination(const struct server *server) {
    return server->destination;
}

/* The file is read each time, since tokens expire and are replaced. */
static string_vec make_headers(struct server *server) {
    const struct push_options *options = server->options;
    string_vec headers = {0};
    if (options->credentials_file)
        credentials_read_file(&server->credentials, options->credentials_file, NULL);
    vec_push(&headers, xstrdup("Content-Type: application/json"));
    vec_push(&headers, xstrdup("Connect-Protocol-Version: 1"));
    if (options->tenant)
        vec_push(&headers, xasprintf("X-Scope-OrgID: %s", options->tenant));
    if (server->credentials.header)
        vec_push(&headers, xasprintf("Authorization: %s", server->credentials.header));
    return headers;
}

static const char *advice_for(int status) {
    if (status == 401 || status == 403)
        return "; check the credentials and the tenant";
    if (status == 404 || status == 405)
        return "; check that the URL is Pyroscope's";
    return status < 400 ? "; give the URL that it leads to" : "";
}

static void explain(const struct server *server, struct buffer *body,
                    struct server_answer *answer) {
    while (body->count && isspace(vec_last(body)))
        body->count--;
    const char *text = buffer_text(body);
    if (credentials_show_in(&server->credentials, text))
        text = "its words are left out, as they repeat the credentials";
    else if (*text == '<')
        text = ""; /* a proxy's page */
    error_fill(&answer->reason, 0, false, "HTTP %d%s%.400s%s%s", answer->status, *text ? " (" : "",
               text, *text ? ")" : "", advice_for(answer->status));
}

static void judge(struct server_answer *answer) {
    int status = answer->status;
    bool may_pass =
        status == 408 || status == 425 || status == 429 || status == 499 || status >= 500;
    answer->verdict = status < 300 ? SPOOL_SENT : may_pass ? SPOOL_FAILED : SPOOL_REFUSED;
    /* These fault the one profile. After any other refusal, a backlog is not to be used up. */
    answer->pause = status >= 300 && status != 400 && status != 413 && status != 422;
}

struct server_answer server_send(struct server *server, const struct buffer *request) {
    struct server_answer answer = {SPOOL_UNHEARD, .pause = true};
    struct http_reply reply = {0};
    string_vec headers = make_headers(server);
    if (http_post(server->client, &headers, request, &reply, &answer.reason)) {
        answer.status = reply.status;
        answer.retry_after = reply.retry_after;
        judge(&answer);
        explain(server, &reply.body, &answer);
    }
    string_vec_free(&headers);
    vec_free(&reply.body);
    return answer;
}
