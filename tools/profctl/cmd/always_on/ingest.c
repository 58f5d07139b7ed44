// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/always_on/ingest.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/text.h"
#include "source/recording/folder.h"
#include "target/clocks.h"

#define AUTH_VARIABLE "PROFCTL_PUSH_AUTH"
#define TENANT_VARIABLE "PROFCTL_PUSH_TENANT"
#define BEARER "Bearer "
#define ENDPOINT "/ingest"
#define MAX_SECRET_BYTES 16384
#define CONNECT_SECONDS 10L
#define REQUEST_SECONDS 60L

struct ingest {
	CURL *curl;
	struct curl_slist *headers;
	char *url; /* up to the query */
	bool is_private; /* nobody on the way can read a request */
	const atomic_uint_least64_t *deadline;
	char problem[CURL_ERROR_SIZE];
	char answer[200]; /* the start of its body */
};

static struct {
	typeof(curl_easy_init) *easy_init;
	typeof(curl_easy_cleanup) *easy_cleanup;
	typeof(curl_easy_setopt) *easy_setopt;
	typeof(curl_easy_perform) *easy_perform;
	typeof(curl_easy_getinfo) *easy_getinfo;
	typeof(curl_easy_strerror) *easy_strerror;
	typeof(curl_slist_append) *slist_append;
	typeof(curl_slist_free_all) *slist_free_all;
	typeof(curl_url) *url;
	typeof(curl_url_set) *url_set;
	typeof(curl_url_get) *url_get;
	typeof(curl_url_cleanup) *url_cleanup;
	typeof(curl_free) *free;
} library;

#define look_up(handle, name) (library.name = dlsym(handle, "curl_" #name))
#define set(ingest, option, value) library.easy_setopt((ingest)->curl, CURLOPT_##option, value)

/* Loaded only when it is wanted, since it brings in some thirty libraries. */
static bool load_library(void)
{
	void *handle = dlopen("libcurl.so.4", RTLD_NOW) ?: dlopen("libcurl-gnutls.so.4", RTLD_NOW);

	return handle && look_up(handle, easy_init) && look_up(handle, easy_cleanup) &&
	       look_up(handle, easy_setopt) && look_up(handle, easy_perform) &&
	       look_up(handle, easy_getinfo) && look_up(handle, easy_strerror) &&
	       look_up(handle, slist_append) && look_up(handle, slist_free_all) &&
	       look_up(handle, url) && look_up(handle, url_set) && look_up(handle, url_get) &&
	       look_up(handle, url_cleanup) && look_up(handle, free);
}

/* Empty if the URL has none. */
static const char *url_part(struct arena *arena, CURLU *url, CURLUPart which)
{
	char *part = NULL;
	const char *copy;

	library.url_get(url, which, &part, 0);
	copy = arena_join(arena, part ?: "", "");
	library.free(part);
	return copy;
}

static bool is_loopback(const char *host)
{
	struct in_addr address;

	return !strcmp(host, "localhost") || !strcmp(host, "[::1]") ||
	       (inet_pton(AF_INET, host, &address) == 1 &&
		ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

/* No message repeats the URL, which may have a password in it. */
static struct error *take_url_parts(struct ingest *ingest, struct arena *arena, CURLU *url)
{
	const char *scheme = url_part(arena, url, CURLUPART_SCHEME);
	const char *text = url_part(arena, url, CURLUPART_URL);
	bool is_local = is_loopback(url_part(arena, url, CURLUPART_HOST));
	int length = (int)strlen(text);

	if (strcmp(scheme, "https") != 0 && strcmp(scheme, "http") != 0)
		return error_create("--push takes a URL such as https://pyroscope.example:4040");
	if (*url_part(arena, url, CURLUPART_USER) || *url_part(arena, url, CURLUPART_PASSWORD))
		return error_create("every user can read a command line, so put --push's "
				    "credentials in --push-auth's file or in " AUTH_VARIABLE);
	if (strpbrk(text, "?#"))
		return error_create("the URL of --push cannot have a query or a fragment");
	length -= text[length - 1] == '/';
	if (!strcmp(strrchr(url_part(arena, url, CURLUPART_PATH), '/') ?: "", ENDPOINT))
		length -= (int)strlen(ENDPOINT);
	ingest->url = xasprintf("%.*s" ENDPOINT, length, text);
	ingest->is_private = is_local || !strcmp(scheme, "https");
	if (is_local)
		set(ingest, NOPROXY, "*");
	return NULL;
}

static struct error *take_url(struct ingest *ingest, const char *text)
{
	struct arena arena = {};
	CURLU *url = library.url();
	struct error *error;

	library.url_set(url, CURLUPART_URL, text, 0);
	error = take_url_parts(ingest, &arena, url);
	library.url_cleanup(url);
	arena_deinit(&arena);
	return error;
}

static void add_header(struct ingest *ingest, const char *start, const char *value)
{
	char *line = xasprintf("%s%s", start, value);

	ingest->headers = library.slist_append(ingest->headers, line);
	free(line);
}

static bool is_one_line(const char *text)
{
	while ((unsigned char)*text >= ' ')
		text++;
	return !*text;
}

static struct error *read_secret(const char *path, char *secret)
{
	ssize_t length;
	int fd, code;
	struct error *error = safe_open_input(path, &fd);

	if (error)
		return error;
	length = read(fd, secret, MAX_SECRET_BYTES);
	code = length < 0 ? errno : length == MAX_SECRET_BYTES ? EFBIG : 0;
	close(fd);
	if (code)
		return error_from_errno(code, "cannot read it");
	while (length && strchr("\r\n", secret[length - 1]))
		length--;
	secret[length] = '\0';
	return NULL;
}

static struct error *use_secret(struct ingest *ingest, const char *secret)
{
	bool is_token = !strncmp(secret, BEARER, strlen(BEARER));

	if (!is_one_line(secret) || (!is_token && !strchr(secret, ':')))
		return error_create("it must hold one line: USER:PASSWORD, or Bearer TOKEN");
	if (!ingest->is_private)
		return error_create(
			"credentials are not sent in the clear; give --push an https URL");
	if (is_token)
		add_header(ingest, "Authorization: ", secret);
	else
		set(ingest, USERPWD, secret);
	return NULL;
}

static struct error *take_credentials(struct ingest *ingest, const char *path)
{
	const char *variable = getenv(AUTH_VARIABLE) ?: "", *tenant = getenv(TENANT_VARIABLE) ?: "";
	char secret[MAX_SECRET_BYTES];
	struct error *error = NULL;

	if (!is_one_line(tenant))
		return error_create(TENANT_VARIABLE " must be one line");
	if (*tenant)
		add_header(ingest, "X-Scope-OrgID: ", tenant);
	if (path)
		error = read_secret(path, secret) ?: use_secret(ingest, secret);
	else if (*variable)
		error = use_secret(ingest, variable);
	/* A command that is recorded has no need of it. */
	unsetenv(AUTH_VARIABLE);
	return text_wrap_error(error, path ?: AUTH_VARIABLE);
}

static struct error *take_authority(struct ingest *ingest, const char *path)
{
	if (!path)
		return NULL;
	if (access(path, R_OK))
		return text_wrap_error(error_from_errno(errno, "cannot read it"), path);
	set(ingest, CAINFO, path);
	set(ingest, CAPATH, NULL);
	return NULL;
}

static size_t take_answer(const char *bytes, size_t size, size_t count, void *context)
{
	struct ingest *ingest = context;
	size_t length = strlen(ingest->answer);

	memcpy(ingest->answer + length, bytes,
	       MIN(size * count, sizeof(ingest->answer) - 1 - length));
	return size * count;
}

/* NOLINTNEXTLINE(bugprone-easily-swappable-parameters) */
static int is_too_late(void *context, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
	(void)a, (void)b, (void)c, (void)d;
	return clocks_read(CLOCK_MONOTONIC) >= *((struct ingest *)context)->deadline;
}

/* By its own defaults, libcurl verifies the server's certificate and name, and follows nowhere. */
static void set_options(struct ingest *ingest)
{
	add_header(ingest, "Content-Type: ", "application/octet-stream");
	add_header(ingest, "Expect:", "");
	set(ingest, HTTPHEADER, ingest->headers);
	set(ingest, USERAGENT, "profctl/" PROFCTL_VERSION);
	set(ingest, NOSIGNAL, 1L);
	set(ingest, CONNECTTIMEOUT, CONNECT_SECONDS);
	set(ingest, TIMEOUT, REQUEST_SECONDS);
	set(ingest, ERRORBUFFER, ingest->problem);
	set(ingest, WRITEFUNCTION, take_answer);
	set(ingest, WRITEDATA, ingest);
	set(ingest, XFERINFOFUNCTION, is_too_late);
	set(ingest, XFERINFODATA, ingest);
	set(ingest, NOPROGRESS, 0L);
}

struct error *ingest_create(struct ingest **out, const struct flags *flags,
			    const atomic_uint_least64_t *deadline)
{
	struct ingest *ingest = *out = xcalloc(1, sizeof(*ingest));
	struct error *error;

	ingest->deadline = deadline;
	if (!load_library())
		return error_create("--push needs libcurl (Debian's package is libcurl4): %s",
				    dlerror());
	ingest->curl = library.easy_init();
	if (!ingest->curl)
		return error_create("cannot start libcurl");
	error = take_url(ingest, flags->push_url) ?: take_authority(ingest, flags->push_ca);
	error = error ?: take_credentials(ingest, flags->push_auth);
	if (!error)
		set_options(ingest);
	return error;
}

void ingest_destroy(struct ingest *ingest)
{
	if (ingest->curl) {
		library.easy_cleanup(ingest->curl);
		library.slist_free_all(ingest->headers);
	}
	free(ingest->url);
	free(ingest);
}

/* The name is profctl{host=HOST}. */
static char *request_url(const struct ingest *ingest, const struct run *run)
{
	uint64_t start = run_wall_start(run), end = start + run_duration(run);

	return xasprintf("%s?name=profctl%%7Bhost%%3D%s%%7D&from=%" PRIu64 "&until=%" PRIu64
			 "&format=pprof&sampleRate=%" PRIu64 "&spyName=profctl",
			 ingest->url, host_label(run->host).text, start / NS_PER_SECOND,
			 howmany(end, NS_PER_SECOND),
			 (NS_PER_SECOND + run->interval_ns / 2) / run->interval_ns ?: 1);
}

static struct error *refusal(struct ingest *ingest, long status)
{
	struct error *error;
	char *answer;

	ingest->answer[strcspn(ingest->answer, "\r\n")] = '\0';
	answer = text_escaped(ingest->answer);
	error = error_create("the server answers %ld%s%s", status, *answer ? ": " : "", answer);
	error->code = (int)status;
	free(answer);
	return error;
}

struct error *ingest_post(struct ingest *ingest, const struct run *run, const void *pprof,
			  size_t length)
{
	char *url = request_url(ingest, run), *problem;
	struct error *error;
	long status = 0;
	CURLcode code;

	memset(ingest->answer, 0, sizeof(ingest->answer));
	set(ingest, URL, url);
	set(ingest, POSTFIELDSIZE_LARGE, (curl_off_t)length);
	set(ingest, POSTFIELDS, pprof);
	code = library.easy_perform(ingest->curl);
	free(url);
	library.easy_getinfo(ingest->curl, CURLINFO_RESPONSE_CODE, &status);
	if (!code)
		return status / 100 == 2 ? NULL : refusal(ingest, status);
	problem = text_escaped(*ingest->problem ? ingest->problem : library.easy_strerror(code));
	error = error_create("%s", code == CURLE_ABORTED_BY_CALLBACK ? "no answer yet" : problem);
	free(problem);
	return error;
}
