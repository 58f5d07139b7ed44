// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/download.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/safe_open.h"
#include "binary/internal.h"

#define LIBRARY "libdebuginfod.so.1"
#define FAILURE_MISMATCH (-1)

struct downloader {
	debuginfod_client *client;
	atomic_long bytes;
	atomic_bool is_cancelled;
	bool has_timed_out;
};

static struct {
	typeof(debuginfod_begin) *begin;
	typeof(debuginfod_end) *end;
	typeof(debuginfod_find_debuginfo) *find_debuginfo;
	typeof(debuginfod_set_progressfn) *set_progressfn;
	typeof(debuginfod_set_user_data) *set_user_data;
	typeof(debuginfod_get_user_data) *get_user_data;
	typeof(debuginfod_get_url) *get_url;
} library;

#define look_up(handle, name) (library.name = dlsym(handle, "debuginfod_" #name))

/* It is never unloaded, since an abandoned thread may still be inside. */
static bool load_library(void)
{
	void *handle = dlopen(LIBRARY, RTLD_NOW);

	return handle && look_up(handle, begin) && look_up(handle, end) &&
	       look_up(handle, find_debuginfo) && look_up(handle, set_progressfn) &&
	       look_up(handle, set_user_data) && look_up(handle, get_user_data) &&
	       look_up(handle, get_url);
}

bool downloader_has_servers(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	return urls && urls[strspn(urls, " ")];
}

/* With no URL yet, the library is counting files as it cleans its cache. */
static int note_progress(debuginfod_client *client, long done, long total)
{
	struct downloader *downloader = library.get_user_data(client);

	(void)total;
	if (library.get_url(client) && done > 0)
		downloader->bytes = done;
	return downloader->is_cancelled;
}

struct error *downloader_create(struct downloader **result)
{
	struct downloader *downloader = *result = xcalloc(1, sizeof(*downloader));

	if (!load_library())
		return error_create("%s (Debian's package is libdebuginfod1)", dlerror());
	downloader->client = library.begin();
	if (!downloader->client)
		return error_create("cannot start " LIBRARY);
	library.set_user_data(downloader->client, downloader);
	library.set_progressfn(downloader->client, note_progress);
	return NULL;
}

void downloader_destroy(struct downloader *downloader)
{
	if (downloader->client)
		library.end(downloader->client);
	free(downloader);
}

static int check(const struct download *download)
{
	struct object *object = download_open(download);
	int failure = object ? 0 : FAILURE_MISMATCH;

	object_destroy(object);
	return failure;
}

/* One timeout is the last: each takes 90 s by default, and there may be hundreds of files to go. */
void downloader_get(struct downloader *downloader, struct download *download)
{
	int fd = -ETIME;

	/* The library would take a size of 0 to mean text. */
	if (!download->id.size)
		return;
	downloader->bytes = 0;
	if (!downloader->has_timed_out)
		fd = library.find_debuginfo(downloader->client, download->id.bytes,
					    download->id.size, &download->path);
	downloader->has_timed_out = fd == -ETIME;
	if (fd >= 0) {
		close(fd);
		download->failure = check(download);
	} else if (fd != -ENOENT) {
		download->failure = -fd;
	}
}

void downloader_cancel(struct downloader *downloader)
{
	downloader->is_cancelled = true;
}

long downloader_progress(const struct downloader *downloader)
{
	return downloader->bytes;
}

struct object *download_open(const struct download *download)
{
	struct stat status;
	int fd = download->path ? safe_open(OWN_ROOT, download->path, 0, &status) : -1;
	struct object *object = fd < 0 ? NULL : object_open(fd);

	if (object && object_has_build_id(object, &download->id))
		return object;
	object_destroy(object);
	return NULL;
}

const char *download_failure_text(int failure)
{
	if (failure == FAILURE_MISMATCH)
		return "the file that came does not have its build-id";
	return failure == ETIME ? "the server timed out, and will not be asked again" :
				  strerror(failure);
}
